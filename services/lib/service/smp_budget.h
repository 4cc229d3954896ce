#pragma once

#include "lib/service/context.h"

namespace weft {

/// Splits the port's budget of SMPs in flight between sm and discovery, while both are busy.
class SmpBudget {
 public:
  SmpBudget(const Context& context, std::string service);
  ~SmpBudget() { context_.engine.watch_activity(nullptr); }

 private:
  void on_activity(bool busy);
  void announce();
  void share(bool other_is_busy);

  const Context& context_;
  std::string service_;
  bool busy_ = false;
  bool announced_busy_ = false;
  Timer announcement_;
  Timer other_fell_silent_;
};

}  // namespace weft
