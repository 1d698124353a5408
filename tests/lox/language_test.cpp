// Every feature and error of Lox, each on a quiet heap and on two that never leave it in peace.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>
#include <vector>

#include "catch.h"
#include "lox/interpreter.h"

using namespace heapling;

namespace {

enum class Weather { kCalm, kCollectingAtEachAllocation, kCollectingConcurrently };

// What it prints and then its error, with '|' for each line break.
std::string outcome(const std::string& source, Weather weather = Weather::kCalm,
                    Bytes heap_size = 1_MiB) {
  Settings settings{.max_size = heap_size, .verify = weather != Weather::kCalm, .schedule = 1};
  if (weather == Weather::kCollectingAtEachAllocation) settings.sample_interval = 0_B;
  if (weather == Weather::kCollectingConcurrently) {
    settings.heuristics = Heuristics::kAggressive;
    settings.tlab.enabled = false;
  }
  std::string text;
  try {
    const lox::Script script = lox::compile("test.lox", source);
    Heap heap{settings};
    heap.set_sample_listener([turn = 0](Mutator& m, const HeapSample&, Ref<Any>) mutable {
      m.collect(std::array{CycleKind::kYoung, CycleKind::kMajor, CycleKind::kFull}[turn++ % 3]);
    });
    heap.run(
        [&](Mutator& m) {
          lox::Interpreter{m, script, {}, [&](std::string_view line) { text += line; }}.run();
        },
        "main");
    if (!text.empty()) text.pop_back();
  } catch (const CompileError& error) {
    text += error.what();
  } catch (const lox::Fault& error) {
    text += error.what();
  } catch (const OutOfMemory& error) {
    text += error.what();
  }
  std::ranges::replace(text, '\n', '|');
  return text;
}

struct Case {
  std::string source;
  std::string expected;
};

void check(std::initializer_list<Case> cases) {
  for (const auto& [source, expected] : cases) {
    for (const Weather weather :
         {Weather::kCalm, Weather::kCollectingAtEachAllocation, Weather::kCollectingConcurrently}) {
      CAPTURE(source, weather);
      CHECK(outcome(source, weather) == expected);
    }
  }
}

// Each of these sources is one line, and fails at the top level.
void check_faults(const std::string& complaint, std::initializer_list<std::string> sources) {
  for (const std::string& source : sources) check({{source, complaint + "|[line 1] in script"}});
}

// `pattern` may hold {0}, which counts from 0.
std::string repeated(const std::string& pattern, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

}  // namespace

TEST_CASE("values print as Lox prints them") {
  check({
      {"", ""},
      {"// only a comment", ""},
      {"print nil; print true; print false;", "nil|true|false"},
      {"print 123; print 987654321; print 123.456; print -0.001; print -0; print 1.50;",
       "123|987654321|123.456|-0.001|-0|1.5"},
      {"print 0.1 + 0.2; print 1/0; print -1/0; print 0/0;", "0.30000000000000004|inf|-inf|nan"},
      {"print 1" + std::string(400, '0') + ";", "inf"},
      {R"(print ""; print "A~¶Þ\n//{}";)", R"(|A~¶Þ\n//{})"},
      {"fun f() {} print f; print clock; class A { m() {} } print A; print A(); print A().m;",
       "<fn f>|<native fn>|A|A instance|<fn m>"},
      {"print \"a\nb\";\nnope;", "a|b|Undefined variable 'nope'.|[line 3] in script"},
      {"\xEF\xBB\xBFprint \"a\r\nb\" == \"a\nb\"; // c\r\n\r\n\tprint 2;\r\n", "true|2"},
      {"// old Mac OS\rprint 1;\rnope;", "1|Undefined variable 'nope'.|[line 3] in script"},
  });
}

TEST_CASE("operators") {
  check({
      {"print 2 + 3 * 4; print (2 + 3) * 4; print 20 - 6 / 2 - 1; print 8 / 4 / 2; print --3;",
       "14|20|16|1|3"},
      {"var a = 7; var b = 2; print a + b; print a - b; print a + 1; print 1 - a;", "9|5|8|-6"},
      {"print 1 < 2; print 2 < 2; print 2 <= 2; print 3 <= 2; print 2 > 1; print 2 > 2;"
       "print 2 >= 2; print 1 >= 2; print false == 2 < 1;",
       "true|false|true|false|true|false|true|false|true"},
      {"var n = 0/0; print n == n; print n != n; print n < 1; print n >= 1; print !(n <= 1);",
       "false|true|false|false|true"},
      {R"(print nil == nil; print nil == false; print 0 == -0; print 0 == "0"; print 1 != true;)",
       "true|false|true|false|true"},
      {R"(var a = "x" + "y"; print a + a; print a == "xy"; print a == "xz"; print "" + "" == "";)",
       "xyxy|true|false|true"},
      {R"(class A { m() {} } var a = A(); var m = a.m;
          print a == a; print a == A(); print A == A; print m == m; print a.m == a.m; print a == "";)",
       "true|false|true|true|false|false"},
      {R"(print !nil; print !0; print !""; print !!true; print !clock;)",
       "true|false|false|true|false"},
      {R"(print 1 and 2; print nil and nope; print false or "b"; print 0 or nope;
          print nil or false and nope; print 1 or 2 and nil;)",
       "2|nil|b|0|false|1"},
  });
  check_faults("Operands must be two numbers or two strings.",
               {R"("a" + 1;)", R"(1 + "a";)", "nil + nil;", R"("a" + true;)"});
  check_faults("Operands must be numbers.",
               {R"("a" - 1;)", "1 - nil;", "true * 1;", "1 / clock;", R"("a" < "b";)", "1 <= nil;",
                "nil > 1;", "1 >= true;"});
  check_faults("Operand must be a number.", {R"(-"a";)"});
}

TEST_CASE("variables, and the order of evaluation") {
  check({
      {"var a; print a; var a = 1; var a = a + 1; print a = a + 1; print a;", "nil|3|3"},
      {"var a = 1; { var a = 2; { var b = a; var a = 3; print a + b; } print a; } print a;",
       "5|2|1"},
      {"{ var a; var b; var c = a = b = 4; print a + b + c; }", "12"},
      {"{ var a = 1; print a + (a = 10); print (a = 2) * (a = 3); print a < (a = 9); }",
       "11|6|true"},
      {"{ var a = 1; var b = 5; a = b - a; print a; a = b and a; print a; a = a == 4; print a; }",
       "4|4|true"},
      {"{ var a = a = 3; print a; }", "3"},
      {"class A {} { var a = A(); var was = a; a.x = a = 2; print was.x; }", "2"},
      {"fun say(x) { print x; return x; } say(1) > say(2); fun f(a, b) {} say(f)(say(3), say(4));",
       "1|2|<fn f>|3|4"},
      {"if (false) print nope; var clock = 1; var _a9 = 2; print clock + _a9;", "3"},
  });
  check_faults("Undefined variable 'a'.", {"print a;", "a = 1;", "var a = a;", "a.x = b;"});
}

TEST_CASE("control flow") {
  check({
      {"if (0) print 1; else print 2; if (nil) print 3; else { print 4; } if (false) print 5;",
       "1|4"},
      {"if (true) if (false) print 1; else print 2;", "2"},
      {R"(fun t(a, b, c) {
            var s = "";
            if (a and b or c) s = s + "p";
            if (!(a or b) and !c) s = s + "q";
            if (!(a and (b or c))) s = s + "r";
            print s;
          }
          t(nil, nil, nil); t(1, 1, nil); t(nil, 1, 1); t(1, nil, nil); t(1, nil, 1);)",
       "qr|p|pr|r|p"},
      {"var i = 0; while (i < 2) print i = i + 1; while (false) nope;", "1|2"},
      {"var i = 9; for (var i = 0; i < 2; i = i + 1) { var i = 5; print i; } print i;", "5|5|9"},
      {"var i; for (i = 0; i < 2;) i = i + 1; print i; fun f() { for (;;) return 3; } print f();",
       "2|3"},
  });
}

TEST_CASE("functions and closures") {
  check({
      {"fun f(a, b, c) { return a * b - c; } print f(2, 3, 4); fun g() { return; } print g();"
       "fun h() {} print h();",
       "2|nil|nil"},
      {"{ fun fib(n) { if (n < 2) return n; return fib(n - 1) + fib(n - 2); } print fib(15); }",
       "610"},
      {"fun even(n) { return n == 0 or odd(n - 1); } fun odd(n) { return n != 0 and even(n - 1); }"
       "print even(1001);",
       "false"},
      {R"(fun counter(n) { fun next() { return n = n + 1; } return next; }
          var a = counter(0); var b = counter(10); a(); print a(); print b();)",
       "2|11"},
      {R"(var r; var w;
          { var s = "a"; fun read() { return s; } fun write(v) { s = s + v; } r = read; w = write;
            s = s + "b"; }
          w("c"); print r();)",
       "abc"},
      {R"(fun a(x) { fun b(y) { fun c() { fun d() { y = y + x; return y; } return d; } return c; }
                     return b; }
          var d = a("x")("y")(); d(); print d();)",
       "yxx"},
      {R"(var fs = array(2);
          for (var i = 0; i < 2; i = i + 1) { var j = i; fun f() { print i; print j; } set(fs, i, f); }
          get(fs, 0)(); get(fs, 1)();)",
       "2|0|2|1"},
      {R"(var a = "global"; { fun show() { print a; } show(); var a = "local"; show(); })",
       "global|global"},
      {"fun f(" + repeated("p{0},", 254) + "z) { return p253 + z; } print f(" +
           repeated("{0},", 254) + "1);",
       "254"},
      {"fun inner() {\n nil.x;\n}\nclass A { m() { inner(); } }\nprint 1;\nA().m();",
       "1|Only instances have properties.|[line 2] in inner()|[line 4] in m()|[line 6] in script"},
  });
  check_faults("Can only call functions and classes.",
               {"nil();", "1();", R"("s"();)", "class A {} A()();",
                "class A {} var a = A(); a.f = 1; a.f();"});
  check_faults("Expected 2 arguments but got 1.",
               {"fun f(a, b) {} f(1);", "class A { init(a, b) {} } A(1);",
                "class A { m(a, b) {} } A().m(1);", "get(1);"});
  check_faults("Expected 0 arguments but got 2.", {"fun f() {} f(1, 2);", "class A {} A(1, 2);"});
}

TEST_CASE("classes, fields and methods") {
  check({
      {R"(class P { init(x) { this.x = x; } twice() { return this.x + this.x; } }
          var p = P("a"); print p.twice(); print p.x = "b"; var m = p.twice; p.x = "c"; print m();)",
       "aa|b|cc"},
      {"class A { init() { print 1; return; print 2; } } var a = A(); print a.init() == a;",
       "1|1|true"},
      {"class A { init() { fun init() { return 5; } print init(); } } print A();", "5|A instance"},
      {R"(class A { init(n) { this.n = n; } f() { fun g() { fun h() { return this.n; } return h; }
                                                  return g(); } }
          print A(7).f()();)",
       "7"},
      {R"(class A { m() { return "method"; } } fun field() { return "field"; }
          fun ask(a) { print a.m(); }
          var a = A(); ask(a); ask(a); a.m = field; ask(a); ask(A());
          var b = A(); b.m = field; ask(b); ask(A()); b.m = A; ask(b);)",
       "method|method|field|method|field|method|A instance"},
      {R"(class A { init() { this.x = 1; this.y = 2; } m() { return "A"; } }
          class B { init() { this.y = 3; this.x = 4; } l() {} m() { return "B"; } }
          fun show(o) { o.y = o.y + 10; print o.m() + str(o.x) + str(o.y); }
          show(A()); show(B()); show(A());)",
       "A112|B413|A112"},
      {"class A {} for (var i = 0; i < 2; i = i + 1) { var a = A();" +
           repeated("a.f{0} = {0};", 40) + "a.f39 = a.f39 + a.f1; print a.f39; print a.f0; }",
       "40|0|40|0"},
      {"class A { m() { return 1; } m() { return 2; } } var a = A(); a.x = nil; print a.x; print "
       "a.m();",
       "nil|2"},
      {R"(fun make(n) { class A { n() { return n; } self() { return A; } } return A; }
          var one = make(1); var two = make(2); print one().n(); print two().n();
          print one().self() == one;)",
       "1|2|true"},
      {"class A { m() { class B { m() { return this; } } print B().m(); print this; } } A().m();",
       "B instance|A instance"},
  });
  check_faults("Only instances have properties.",
               {"nil.x;", R"("s".x;)", "1.x();", "class A {} A.x;", "clock.x;"});
  check_faults("Only instances have fields.",
               {"nil.x = 1;", "class A {} A.x = 1;", "fun f() {} f.x = 1;"});
  check_faults("Undefined property 'x'.", {"class A {} A().x;", "class A {} A().x();",
                                           "class A { later() { this.x = 1; } } A().x;"});
}

TEST_CASE("inheritance") {
  check({
      {R"(class A { init(x) { this.x = x; } who() { return "A"; } say() { print this.who() + this.x; } }
          class B < A { who() { return "B" + super.who(); } }
          class C < B { init() { super.init("!"); } who() { var m = super.who; return "C" + m(); } }
          A("1").say(); B("2").say(); C().say();)",
       "A1|BA2|CBA!"},
      {R"(class A { m(a, b) { return a + b; } }
          class B < A { m() { fun later() { return super.m("x", "y"); } return later; } }
          var f = B().m(); A = nil; print f();)",
       "xy"},
      {R"(fun wrap(base) { class W < base { m() { return "w" + super.m(); } } return W; }
          class A { m() { return "a"; } } class B { l() {} m() { return "b"; } }
          print wrap(wrap(A))().m(); print wrap(B)().m();)",
       "wwa|wb"},
      {"{ class A {} class B < A { m() { return B; } } print B().m(); }", "B"},
      {"class A {} class B < A { m() { super.x(); } } B().m();",
       "Undefined property 'x'.|[line 1] in m()|[line 1] in script"},
  });
  check_faults("Superclass must be a class.",
               {"var A; class B < A {}", "fun A() {} class B < A {}", "var A = 1; class B < A {}"});
}

TEST_CASE("each compile error has its words and its place") {
  const std::initializer_list<Case> cases{
      {"print;", "at ';': Expect expression."},
      {".5;", "at '.': Expect expression."},
      {"if (true) var a;", "at 'var': Expect expression."},
      {"print 1", "at end: Expect ';' after value."},
      {"1 2;", "at '2': Expect ';' after expression."},
      {"(1;", "at ';': Expect ')' after expression."},
      {"123.;", "at ';': Expect property name after '.'."},
      {"f(1;", "at ';': Expect ')' after arguments."},
      {"var nil;", "at 'nil': Expect variable name."},
      {"var a 1;", "at '1': Expect ';' after variable declaration."},
      {"{", "at end: Expect '}' after block."},
      {"if 1", "at '1': Expect '(' after 'if'."},
      {"if (1;", "at ';': Expect ')' after if condition."},
      {"while 1", "at '1': Expect '(' after 'while'."},
      {"while (1;", "at ';': Expect ')' after condition."},
      {"for 1", "at '1': Expect '(' after 'for'."},
      {"for (;1)", "at ')': Expect ';' after loop condition."},
      {"for (;;1;", "at ';': Expect ')' after for clauses."},
      {"fun 1", "at '1': Expect function name."},
      {"fun f;", "at ';': Expect '(' after function name."},
      {"fun f(1", "at '1': Expect parameter name."},
      {"fun f(a b", "at 'b': Expect ')' after parameters."},
      {"fun f() 1;", "at '1': Expect '{' before function body."},
      {"fun f() { return 1 2; }", "at '2': Expect ';' after return value."},
      {"class 1", "at '1': Expect class name."},
      {"class A < (", "at '(': Expect superclass name."},
      {"class A;", "at ';': Expect '{' before class body."},
      {"class A { 1", "at '1': Expect method name."},
      {"class A { m;", "at ';': Expect '(' after method name."},
      {"class A { m();", "at ';': Expect '{' before method body."},
      {"class A {", "at end: Expect '}' after class body."},
      {"class B < A { m() { super; } }", "at ';': Expect '.' after 'super'."},
      {"class B < A { m() { super.; } }", "at ';': Expect superclass method name."},
      {"(a) = 1;", "at '=': Invalid assignment target."},
      {"a + b = 1;", "at '=': Invalid assignment target."},
      {"class A { m() { this = 1; } }", "at '=': Invalid assignment target."},
      {"{ var a; var a; }", "at 'a': Already a variable with this name in this scope."},
      {"fun f(a) { var a; }", "at 'a': Already a variable with this name in this scope."},
      {"{ var a = a; }", "at 'a': Can't read local variable in its own initializer."},
      {"return;", "at 'return': Can't return from top-level code."},
      {"class A { init() { return 1; } }",
       "at 'return': Can't return a value from an initializer."},
      {"fun f() { this; }", "at 'this': Can't use 'this' outside of a class."},
      {"super.m();", "at 'super': Can't use 'super' outside of a class."},
      {"class A { m() { super.m; } }",
       "at 'super': Can't use 'super' in a class with no superclass."},
      {"class A < A {}", "at 'A': A class can't inherit from itself."},
      {"f(" + repeated("a,", 255) + "z);", "at 'z': Can't have more than 255 arguments."},
      {"fun f(" + repeated("p{0},", 255) + "z) {}", "at 'z': Can't have more than 255 parameters."},
      {"{" + repeated("var v{0};", 257) + "fun f() {" + repeated("v{0};", 257) + "}}",
       "at 'v256': Too many closure variables in function."},
      {"{" + repeated("var v{0};", 65'000) + "}",
       "at 'nil': Too many local variables in function."},
  };
  for (const auto& [source, expected] : cases)
    CHECK(outcome(source) == "[line 1] Error " + expected);

  CHECK(outcome("\n\"open\n") == "[line 3] Error: Unterminated string.");
  CHECK(outcome("print 1; é") == "[line 1] Error: Unexpected character.");
  CHECK_THAT(outcome("\xFF\xFEp"), ContainsSubstring("UTF-16"));
  CHECK(outcome("print 1;\nvar 1 2 3;\nprint (;\nprint 4;") ==
        "[line 2] Error at '1': Expect variable name.|[line 3] Error at ';': Expect expression.");
  CHECK(outcome(std::string(5000, '@')).ends_with("character.|Too many errors."));
}

TEST_CASE("deep nesting, runaway recursion and a full heap are errors with a line") {
  for (const char* step : {"(", "{{", "-", "a=", "f(", "if(1)", "fun f(){{", "class A{{m(){{",
                           "1 or 1 and 1==1<1+1*(", "for(;;)"}) {
    CAPTURE(step);
    const std::string error = outcome("\n" + repeated(step, 20'000));
    CHECK(error.starts_with("[line 2] Error at"));
    CHECK(error.ends_with("Too deeply nested."));
  }
  CHECK(outcome("print " + repeated("1+(", 250) + "1" + repeated(")", 250) + ";") == "251");
  CHECK(outcome("fun f(n) { if (n == 0) return 0; return 1 + f(n - 1); } print f(100000);") ==
        "100000");

  for (const int locals : {0, 500}) {
    const std::string error =
        outcome("fun f() {" + repeated("var v{0};", locals) + "\nf(); }\nf();");
    CHECK(error.starts_with("Stack overflow.|[line 2] in f()|"));
    CHECK(error.ends_with("[line 2] in f()|[line 3] in script"));
    CHECK(std::ranges::count(error, '|') == 21);
  }
  for (const char* greedy : {"var s = \"x\";\nwhile (true) s = s + s;", "\narray(400000000);",
                             "var a;\nfor (;;) { var b = array(99); set(b, 0, a); a = b; }"}) {
    const std::string error = outcome(greedy);
    CHECK_THAT(error, ContainsSubstring("memory"));
    CHECK(error.ends_with("|[line 2] in script"));
  }
}

TEST_CASE("what is only long has no limit") {
  const auto cases = [](int n) {
    const std::string many = std::to_string(n);
    const std::string node =
        "class N { init() { this.me = this; this.n = 0; }"
        "  up(s) { this.n = this.n + length(s); return this; } } var o = N();";
    return std::vector<Case>{
        {"{ var a = 1; a = 0" + repeated("+ a * 2 - a", n) + "; print a; }", many},
        {"{ var a = 0; print a + (0" + repeated("+ (a = 1)", n) + "); }", many},
        {"print 1" + repeated(" and {0}", n + 1) + "; if (nil" + repeated(" or false", n) +
             " or 1) print 1; if (1" + repeated(" and 1", n) + " and nil) print 2;",
         many + "|1"},
        {node + "print o" + repeated(".up(str(1))", n) + ".n;", many},
        {node + "o" + repeated(".me", n) + ".n = 7; print o.n;", "7"},
        {"fun f(x) {" + repeated("if (x == {0}) print {0}; else ", n + 1) +
             "print nil; print 1; } f(0); f(-1); f(" + many + ");",
         "0|1|nil|1|" + many + "|1"},
        {"class A {" + repeated("m{0}() {{ return 1; }}", n) +
             "} class B < A { m1() { return 2; } } var b = B(); print -1" +
             repeated("+ b.m{0}()", n) + ";",
         many},
        {"class A {} var a = A();" + repeated("a.f{0} = str({0});", n) + "var same = 0;" +
             repeated("if (a.f{0} == \"{0}\") same = same + 1;", n) + "print same;",
         many}};
  };
  for (const Case& each : cases(40)) check({each});
  for (const auto& [source, expected] : cases(3000)) {
    CAPTURE(source.substr(0, 100));
    CHECK(outcome(source, Weather::kCalm, 8_MiB) == expected);
  }
}

TEST_CASE("a loop of slow steps can be stopped after each") {
  for (const std::string step : {"gc()", "why(s)", "array(100000)", "buffer(100000)", "s + s"}) {
    CAPTURE(step);
    const lox::Script script =
        lox::compile("test.lox", "var s = \"" + std::string(50'000, 's') + "\"; for (;;) { " +
                                     step + "; print 1; }");
    int steps = 0;
    Heap heap{{.max_size = 8_MiB}};
    heap.run([&](Mutator& m) {
      lox::Interpreter interpreter{
          m, script, {.is_over = [&] { return steps >= 3; }}, [&](std::string_view) { ++steps; }};
      CHECK_THROWS_AS(interpreter.run(), CutShort);
    });
    CHECK(steps == 3);
  }
}

TEST_CASE("registers survive collections while the stack grows") {
  check({{R"(fun down(n) { var s = str(n); if (n == 0) return s; return s + down(n - 1) + s; }
             print length(down(60));)",
          "223"}});
}

TEST_CASE("natives") {
  check({
      {R"(var a = array(3); print a; print get(a, 2); set(a, 2, "x" + "y"); gc(); print get(a, 2);
          print length(a); print length("four");)",
       "<array of 3>|nil|xy|3|4"},
      {"var b = buffer(2); print b; set(b, 1, 255); print get(b, 0); print get(b, 1); print "
       "length(b);",
       "<buffer of 2>|0|255|2"},
      {R"(class A {} var a = A(); var w = weak(a); gc(); print deref(w) == a;
          a = nil; gc(); print deref(w); print w;)",
       "true|nil|<weak>"},
      {R"(var kept = weak(clock); for (var i = 0; i < 20; i = i + 1) { weak(str(i)); gc(); }
          print deref(kept);)",
       "<native fn>"},
      {"print floor(-1.5); print str(nil) + str(2); print size(7); print share(); print clock() >= "
       "0;"
       "var r = random(); print r >= 0 and r < 1 and r != random();",
       "-2|nil2|7|0|true|true"},
      {R"(class Box { init(v) { this.inside = v; } }
          fun hold(prize) { fun keeper() { return prize; } return keeper; }
          var box = Box(array(3)); set(box.inside, 2, hold(buffer(1)));
          print why(get(box.inside, 2)()); print why(Box(1));)",
       "local handle of thread main -> (globals).box -> Box.inside -> (array)[2] -> "
       "<fn keeper>.prize -> (buffer)|not reachable from any root"},
      {"class A {} var a = A(); a.late = A(); print why(a.late);",
       "local handle of thread main -> (globals).a -> A.(extras) -> (field).late -> A"},
  });
  check_faults("Index must be a whole number, at least 0 and below 2.",
               {"get(array(2), 2);", "set(array(2), -1, 0);", "get(buffer(2), 0.5);",
                "get(array(2), nil);"});
  check_faults("Length must be a whole number, at least 0 and below 500000000.", {"array(1/0);"});
  check_faults("A byte must be a whole number, at least 0 and below 256.",
               {"set(buffer(1), 0, 256);"});
  check_faults("Only arrays and buffers have elements.", {R"(get("s", 0);)"});
  check_faults("Only arrays, buffers and strings have a length.", {"length(1);"});
  check_faults("Argument must be an object on the heap.",
               {"weak(1);", "where(nil);", "why(true);"});
  check_faults("Argument must be a weak reference.", {"deref(clock);"});
  check_faults("Argument must be a number.", {"floor(nil);"});
  check_faults("Argument must be a function or method written in Lox.", {"whereCode(clock);"});
}

TEST_CASE("the locator knows Lox's objects, its functions and the interpreter") {
  const std::string source = R"(class Point { m() { return "s" + str(1); } }
                                print where(Point()); print whereCode(Point().m);)";
  const std::string text = outcome(source, Weather::kCollectingAtEachAllocation);
  for (const char* part : {"Point at offset 0 of 24 bytes", "the instructions of code Point.m",
                           "the data of code Point.m", "the embedded references of code Point.m",
                           "interpreter fragment Lox"}) {
    CHECK_THAT(text, ContainsSubstring(part));
  }
}
