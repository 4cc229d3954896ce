#pragma once

#include <algorithm>

#include "lib/runtime/time.h"

namespace weft::mad {

/// How many requests may be in flight. VL15 has no flow control, so a loss may mean that we sent too many.
/// It grows by one for each reply until the first loss, and by one for each window of replies after it.
class Window {
 public:
  explicit Window(unsigned maximum) : maximum_(maximum), size_(minimum()) {}

  [[nodiscard]] unsigned size() const { return size_; }

  void on_reply() {
    if (size_ == maximum_ || (has_shrunk_ && ++replies_ < size_)) return;
    ++size_;
    replies_ = 0;
  }

  /// Requests that were in flight together count as one loss.
  void on_loss(Time sent_at, Time now) {
    if (has_shrunk_ && sent_at < shrunk_at_) return;
    size_ = std::max(minimum(), size_ / 2);
    replies_ = 0;
    has_shrunk_ = true;
    shrunk_at_ = now;
  }

 private:
  [[nodiscard]] unsigned minimum() const { return std::min(4U, maximum_); }

  unsigned maximum_;
  unsigned size_;
  unsigned replies_ = 0;
  bool has_shrunk_ = false;
  Time shrunk_at_;
};

}  // namespace weft::mad
