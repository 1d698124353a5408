#include "heapling/runtime/heap.h"

#include <tuple>
#include <utility>

#include "heapling/runtime/carrier.h"
#include "heapling/runtime/debugger.h"
#include "heapling/runtime/handles.h"
#include "heapling/runtime/heap_parts.h"

namespace heapling {

Heap::Heap(const Settings& settings, const PolicyFactory& policy, const CollectorFactory& collector)
    : parts_(std::make_unique<core::HeapParts>(settings, policy, collector)),
      sampling_(std::make_unique<core::Sampling>(*parts_)) {
  core::set_debuggable(*parts_, true);
}

Heap::~Heap() {
  if (parts_->scheduler.forked()) {
    // Its threads may have been half way through anything, so it is left for the process's end.
    std::ignore = sampling_.release();
    std::ignore = parts_.release();
    return;
  }
  if (!statistics().threads.empty()) {
    core::abort_with("a Heap was destroyed while a thread was attached to it");
  }
  const core::Waiting waiting;
  core::set_debuggable(*parts_, false);
  sampling_.reset();
  parts_->collector->stop();
  core::Roots& roots = parts_->roots;
  roots.trim();
  if (roots.globals.begin_scan(false) + roots.weaks.begin_scan(false) != 0) {
    core::abort_with("a Heap was destroyed before a Global or Weak of its own: declare it first");
  }
  parts_.reset();
}

Thread Heap::spawn(std::string name, std::function<void(Mutator&)> body) {
  Thread thread;
  thread.failure_ = std::make_unique<std::exception_ptr>();
  auto life = [this, name, run = std::move(body), &failure = *thread.failure_]() mutable {
    try {
      Attachment attachment{*this, name};
      // What the body has captured, handles perhaps, goes while the thread is still attached.
      std::exchange(run, nullptr)(attachment.mutator());
    } catch (...) {
      failure = std::current_exception();
    }
  };
  thread.task_ = parts_->scheduler.start(name, std::move(life));
  return thread;
}

const Settings& Heap::settings() const { return parts_->settings; }
Seconds Heap::now() const { return parts_->scheduler.now(); }

void Heap::sleep(Seconds span) {
  parts_->scheduler.throw_if_forked();
  const core::Waiting waiting;
  core::Monitor nothing{parts_->scheduler};
  const std::scoped_lock guard{nothing};
  nothing.wait_until([] { return false; }, now() + span);
}

Statistics Heap::statistics() {
  parts_->scheduler.throw_if_forked();
  Mutator* current = Mutator::current();
  if (current != nullptr && !current->state().blocked) core::Mutators::publish(current->state());
  Statistics figures = parts_->statistics.figures();
  parts_->mutators.add_statistics(figures);
  figures.uptime = now();
  figures.usage = parts_->collector->usage();
  return figures;
}

void Heap::set_sample_interval(std::optional<Bytes> interval) {
  Settings changed = settings();
  changed.sample_interval = interval;
  resolve(changed);
  inspect([&] { sampling_->set_interval(interval); });
}

void Heap::set_sample_listener(SampleListener listener) {
  // The old one is destroyed after the pause, since it may hold handles.
  auto shared = listener ? std::make_shared<SampleListener>(std::move(listener)) : nullptr;
  inspect([&] { sampling_->swap_listener(shared); });
}

Profile Heap::profile(Liveness liveness) {
  const core::Waiting waiting;  // for the looking up of names too
  Profile profile{.exact = settings().exact, .duration = now()};
  SiteTable sites;
  inspect([&] {
    profile.interval = sampling_->interval();
    sites = sampling_->tally(liveness);
  });
  profile.rows = sites.rows();
  return profile;
}

HeapGraph Heap::graph() {
  HeapGraph graph;
  inspect([&] { graph = core::heap_graph(parts_->view()); });
  return graph;
}

Location Heap::locate(const void* address) {
  Location location;
  inspect([&] { location = core::locate(parts_->view(), address); });
  return location;
}

RetainingPath Heap::why_alive(Ref<Any> object) {
  RetainingPath path;
  if (!object) return path;
  Mutator* m = Mutator::current();
  if (m == nullptr || &m->heap() != this) core::fail_check("why_alive() needs a Ref of this heap");
  const Weak<Any> weak{*m, object};  // a cycle may move the object before the pause comes
  const auto* handle = static_cast<const core::Offset*>(weak.slot());
  inspect([&] { path = core::shortest_path(parts_->view(), {*handle}); });
  return path;
}

void Heap::add_listener(Listener& listener) {
  parts_->scheduler.throw_if_forked();
  const core::Waiting waiting;
  parts_->events.add(listener);
}

void Heap::remove_listener(Listener& listener) {
  if (parts_->scheduler.forked()) return;  // the queued events are the parent's to deliver
  const core::Waiting waiting;
  parts_->events.remove(listener);
}

void Heap::flush_events() {
  parts_->scheduler.throw_if_forked();
  const core::Waiting waiting;
  parts_->events.flush();
}

void Heap::inspect(const std::function<void()>& look) {
  const core::Waiting waiting;
  parts_->scheduler.throw_if_forked();
  parts_->pauses.inspect(look);
}

Attachment::Attachment(Heap& heap, std::string name)
    : previous_(core::context_local()), mutator_(heap) {
  heap.parts().scheduler.throw_if_forked();
  if (!heap.parts().scheduler.runs_this_thread()) {
    core::fail_check("under a schedule, start threads with Heap::spawn(): no other can attach");
  }
  core::MutatorCore& state = mutator_.state();
  core::set_context_local(static_cast<core::MutatorState*>(&state));
  try {
    heap.parts().mutators.attach(state, std::move(name));
  } catch (...) {
    core::set_context_local(previous_);
    throw;
  }
  heap.parts().allocator.attach(state);
  state.stack->memory = core::running_stack();
  heap.sampling().attach(state);
  heap.parts().mutators.wait_for_listeners(state);
  state.begin_stretch();
}

Attachment::~Attachment() {
  if (mutator_.carrier_) mutator_.carrier_->finish_all();
  if (!mutator_.heap().parts().scheduler.forked()) {
    mutator_.heap().sampling().detach(mutator_.state());
    mutator_.heap().parts().allocator.detach(mutator_.state());
    mutator_.heap().parts().mutators.detach(mutator_.state());
  }
  core::set_context_local(previous_);
}

Thread& Thread::operator=(Thread&& other) noexcept {
  wait();
  failure_ = std::move(other.failure_);
  task_ = std::move(other.task_);
  return *this;
}

Thread::~Thread() { wait(); }

void Thread::wait() noexcept {
  if (!task_) return;
  const core::Waiting waiting;
  task_.reset();
}

void Thread::join() {
  wait();
  if (failure_ && *failure_) std::rethrow_exception(std::exchange(*failure_, nullptr));
}

}  // namespace heapling
