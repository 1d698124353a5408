#include "heapling/report/formats/jfr_encoding.h"

#include <vector>

#include "heapling/report/formats/numbering.h"

namespace heapling::jfr {
namespace {

// The metadata is a tree like an XML document, whose every attribute is text.
struct Element {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes{};
  std::vector<Element> children{};

  Element with(const std::string& key, const std::string& value) const {
    Element copy = *this;
    copy.attributes.emplace_back(key, value);
    return copy;
  }
};
using Elements = std::vector<Element>;

Elements operator+(Elements first, const Elements& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

Element annotation(TypeId type) { return {"annotation", {{"class", std::to_string(type)}}}; }
Element annotation(TypeId type, const char* value) { return annotation(type).with("value", value); }

Element field(const char* name, TypeId type, const Elements& annotations = {}) {
  return {"field", {{"name", name}, {"class", std::to_string(type)}}, annotations};
}
Element pooled(const char* name, TypeId to) { return field(name, to).with("constantPool", "true"); }
Element array(const char* name, TypeId type) { return field(name, type).with("dimension", "1"); }
Element size(const char* name) { return field(name, kLong, {annotation(kDataAmount, "BYTES")}); }
Element span(const char* name) { return field(name, kLong, {annotation(kTimespan, "TICKS")}); }

Element type(unsigned id, const std::string& name, const Elements& members = {}) {
  return {"class", {{"name", name}, {"id", std::to_string(id)}}, members};
}

Elements value_types() {
  const Element modifiers = field("modifiers", kInt);
  const Element hidden = field("hidden", kBoolean);
  const Element name = pooled("name", kSymbol);
  return {
      type(kBoolean, "boolean"),
      type(kInt, "int"),
      type(kLong, "long"),
      type(kString, "java.lang.String"),
      type(kSymbol, "jdk.types.Symbol", {field("string", kString)}).with("simpleType", "true"),
      type(kFrameType, "jdk.types.FrameType", {field("description", kString)})
          .with("simpleType", "true"),
      type(kThreadGroup, "jdk.types.ThreadGroup",
           {pooled("parent", kThreadGroup), field("name", kString)}),
      type(kThread, "java.lang.Thread",
           {field("osName", kString), field("osThreadId", kLong), field("javaName", kString),
            field("javaThreadId", kLong), pooled("group", kThreadGroup),
            field("virtual", kBoolean)}),
      type(kClassLoader, "jdk.types.ClassLoader", {pooled("type", kClass), name}),
      type(kClass, "java.lang.Class",
           {pooled("classLoader", kClassLoader), name, modifiers, hidden}),
      type(kMethod, "jdk.types.Method",
           {pooled("type", kClass), name, pooled("descriptor", kSymbol), modifiers, hidden}),
      type(kStackFrame, "jdk.types.StackFrame",
           {pooled("method", kMethod), field("lineNumber", kInt), field("bytecodeIndex", kInt),
            pooled("type", kFrameType)}),
      type(kStackTrace, "jdk.types.StackTrace",
           {field("truncated", kBoolean), array("frames", kStackFrame)}),
      type(kVirtualSpace, "jdk.types.VirtualSpace",
           {field("start", kLong), field("committedEnd", kLong), size("committedSize"),
            field("reservedEnd", kLong), size("reservedSize")}),
  };
}

Elements annotation_types() {
  const Elements unit{field("value", kString), annotation(kContentType)};
  Elements types{type(kContentType, "jdk.jfr.ContentType"),
                 type(kLabel, "jdk.jfr.Label", {field("value", kString)}),
                 type(kCategory, "jdk.jfr.Category", {array("value", kString)}),
                 type(kTimestamp, "jdk.jfr.Timestamp", unit),
                 type(kTimespan, "jdk.jfr.Timespan", unit),
                 type(kDataAmount, "jdk.jfr.DataAmount", unit)};
  for (Element& each : types) each = each.with("superType", "java.lang.annotation.Annotation");
  return types;
}

Element event(unsigned id, const std::string& name, const char* label, const Elements& fields) {
  const Elements common{annotation(kLabel, label),
                        annotation(kCategory).with("value-0", "Heapling"),
                        field("startTime", kLong, {annotation(kTimestamp, "TICKS")})};
  return type(id, "jdk." + name, common + fields).with("superType", "jdk.jfr.Event");
}

Elements event_types() {
  const Element thread = pooled("eventThread", kThread);
  const Element cycle = field("gcId", kInt);
  const Elements made{thread, pooled("stackTrace", kStackTrace), pooled("objectClass", kClass)};
  const Elements phase{span("duration"), thread, cycle, field("name", kString)};
  Elements types{
      event(kAllocationSample, "ObjectAllocationSample", "Object Allocation Sample",
            made + Elements{size("weight")}),
      event(kInNewTlab, "ObjectAllocationInNewTLAB", "Allocation in new TLAB",
            made + Elements{size("allocationSize"), size("tlabSize")}),
      event(kOutsideTlab, "ObjectAllocationOutsideTLAB", "Allocation outside TLAB",
            made + Elements{size("allocationSize")}),
      event(kCollection, "GarbageCollection", "Garbage Collection",
            phase + Elements{field("cause", kString), span("sumOfPauses"), span("longestPause")}),
      event(kYoungCollection, "YoungGarbageCollection", "Young Garbage Collection",
            {span("duration"), cycle, field("tenuringThreshold", kInt)}),
      event(kOldCollection, "OldGarbageCollection", "Old Garbage Collection",
            {span("duration"), cycle}),
      event(kPause, "GCPhasePause", "GC Phase Pause", phase),
      event(kConcurrent, "GCPhaseConcurrent", "GC Phase Concurrent", phase),
      event(kHeapSummary, "GCHeapSummary", "Heap Summary",
            {cycle, field("when", kString), field("heapSpace", kVirtualSpace), size("heapUsed")}),
  };
  unsigned id = kFirstUnused;
  for (const char* name : {"GCPhaseConcurrentLevel1", "GCPhasePauseLevel1", "GCPhasePauseLevel2",
                           "GCPhasePauseLevel3", "GCPhasePauseLevel4"}) {
    types.push_back(event(id++, name, name, phase));
  }
  return types;
}

void put_element(Buffer& out, const Element& element, Numbering<std::string>& strings) {
  out.put(strings(element.name) - 1, element.attributes.size());
  for (const auto& [key, value] : element.attributes) {
    out.put(strings(key) - 1).put(strings(value) - 1);
  }
  out.put(element.children.size());
  for (const Element& child : element.children) put_element(out, child, strings);
}

}  // namespace

// Seven bits a byte, lowest first. Unlike protobuf's, a ninth byte holds all of the last eight.
void Buffer::append(std::uint64_t number) {
  for (int i = 0; i < 8 && number >= 0x80; ++i, number >>= 7U) {
    bytes_ += static_cast<char>(number | 0x80U);
  }
  bytes_ += static_cast<char>(number);
}

void Buffer::append(std::string_view text) {
  constexpr unsigned kUtf8 = 3;
  put(kUtf8, text.size()).bytes_ += text;
}

// A record's size counts the bytes of the size itself.
void Buffer::append_sized(const Buffer& body) {
  std::size_t width = 1;
  while (body.bytes_.size() + width >= std::size_t{1} << (7 * width)) ++width;
  put(body.bytes_.size() + width, body);
}

void Buffer::put_big_endian(std::uint64_t value, unsigned width) {
  while (width-- > 0) bytes_ += static_cast<char>(value >> (8 * width));
}

Buffer metadata() {
  const Element root{"root",
                     {},
                     {{"metadata", {}, value_types() + annotation_types() + event_types()},
                      {"region", {{"locale", "en_US"}, {"gmtOffset", "0"}}}}};
  Numbering<std::string> strings;
  Buffer tree;
  put_element(tree, root, strings);
  Buffer body;
  body.put(/*duration*/ 0U, /*id*/ 1U, strings.entries().size());
  for (const std::string& text : strings.in_order()) body.put(text);
  return body.put(tree);
}

}  // namespace heapling::jfr
