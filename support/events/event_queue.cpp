#include "heapling/support/events/event_queue.h"

#include <algorithm>
#include <utility>

namespace heapling::core {
namespace {

// The queue keeps room for so many, so that a pause seldom has to allocate.
constexpr std::size_t kUsualEvents = 64;

std::size_t size_of(const Event& event) {
  std::size_t size = sizeof event;
  if (const auto* survey = std::get_if<RegionsSurveyed>(&event)) {
    size += survey->regions.size() * sizeof(RegionView);
  } else if (const auto* record = std::get_if<TriggersEvaluated>(&event)) {
    size += record->rows.size() * sizeof(Evaluation);
  }
  return size;
}

}  // namespace

void EventQueue::add(Listener& listener) {
  const std::scoped_lock guard{delivery_lock_};
  listeners_.push_back(&listener);
  const std::scoped_lock posting{queue_lock_};
  for (std::vector<Event>* list : {&queue_, &spare_}) {
    const std::size_t size = list->size();
    list->resize(std::max(size, kUsualEvents));  // to touch the memory too
    list->resize(size);
  }
  listening_.store(true, std::memory_order_relaxed);
  if (listener.wants_trigger_record()) trigger_record_.store(true, std::memory_order_relaxed);
}

void EventQueue::remove(Listener& listener) {
  deliver();
  const std::scoped_lock guard{delivery_lock_};
  std::erase(listeners_, &listener);
  listening_.store(!listeners_.empty(), std::memory_order_relaxed);
}

bool EventQueue::survey_due(Seconds now, std::optional<Phase> during) {
  std::atomic<Seconds>& last = last_survey_.at(during ? static_cast<std::size_t>(*during) + 1 : 0);
  if (now - last.load(kRelaxed) < survey_interval_.load(kRelaxed)) return false;
  last.store(now, kRelaxed);
  return true;
}

void EventQueue::post(Event event) {
  if (!listening()) return;
  const std::scoped_lock guard{queue_lock_};
  bytes_.fetch_add(size_of(event), std::memory_order_relaxed);
  queue_.push_back(std::move(event));
}

// A listener that has entered the heap, if only to drop a handle, must not wait for itself.
void EventQueue::wait_for_room() {
  const std::scoped_lock guard{queue_lock_};
  queue_lock_.wait_until([&] { return !is_full() || delivering_ == std::this_thread::get_id(); });
}

void EventQueue::deliver() noexcept {
  const std::scoped_lock delivering{delivery_lock_};
  std::vector<Event>& events = spare_;
  {
    const std::scoped_lock guard{queue_lock_};
    events.swap(queue_);
    delivering_ = std::this_thread::get_id();
    if (bytes_.exchange(0, std::memory_order_relaxed) > limit_) queue_lock_.notify_all();
  }
  for (const Event& event : events) {
    for (Listener* listener : listeners_) {
      try {
        listener->on(event);
      } catch (...) {
        if (!failure_) failure_ = std::current_exception();
      }
    }
  }
  if (events.capacity() > 16 * kUsualEvents) events = std::vector<Event>(kUsualEvents);
  events.clear();
  {
    const std::scoped_lock guard{queue_lock_};
    delivering_ = {};
  }
  Seconds wanted = Seconds::max();
  for (const Listener* listener : listeners_)
    wanted = std::min(wanted, listener->survey_interval());
  survey_interval_.store(wanted, std::memory_order_relaxed);
}

void EventQueue::flush() {
  deliver();
  const std::scoped_lock guard{delivery_lock_};
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace heapling::core
