#include "perf/ledger.h"

#include <algorithm>
#include <utility>

namespace weft::perf {
namespace {

std::uint32_t pack(Reading::Flags flags) { return static_cast<std::uint32_t>(flags.to_ulong()); }

}  // namespace

fabric::PortSample Ledger::Entry::sample(fabric::Place place) const {
  fabric::PortSample sample{
      .place = place, .sampled_at = sampled_at, .stale = stale, .present = present, .has_rate = has_rate};
  for (const Figure& figure : figures) {
    sample.values[figure.counter] = figure.value;
    sample.rates[figure.counter] = figure.rate;
  }
  return sample;
}

void Ledger::record(fabric::Place place, const Reading& reading, Time now, WallTime wall_time) {
  Entry& entry = entries_[place];
  const fabric::PortSample before = entry.sample(place);
  const double seconds = std::chrono::duration<double>(now - entry.read_at).count();
  // The narrow and the wide form of a counter are cleared apart, so they can't be compared.
  const Reading::Flags same_form = ~(reading.wide ^ Reading::Flags(entry.wide));
  Reading::Flags has_rate = before.present & reading.present & same_form & ~reading.saturated;

  entry.figures.clear();
  entry.figures.reserve(
      std::ranges::count_if(reading.values, [](std::uint64_t value) { return value != 0; }));
  for (std::size_t counter = 0; counter < fabric::kCounterCount; ++counter) {
    const std::uint64_t value = reading.values[counter];
    // A fall means that someone cleared it, at a time that we don't know.
    if (value < before.values[counter] || seconds <= 0) has_rate.reset(counter);
    if (value == 0) continue;
    const double rate = has_rate[counter] ? static_cast<double>(value - before.values[counter]) / seconds : 0;
    entry.figures.push_back({value, static_cast<float>(rate), static_cast<std::uint8_t>(counter)});
  }
  entry.read_at = now;
  entry.sampled_at = wall_time;
  entry.present = pack(reading.present);
  entry.wide = pack(reading.wide);
  entry.has_rate = pack(has_rate);
  entry.stale = false;
  news_.insert(place);
}

void Ledger::mark_stale(fabric::Place place) {
  const auto found = entries_.find(place);
  if (found != entries_.end() && !std::exchange(found->second.stale, true)) news_.insert(place);
}

void Ledger::remove(fabric::Place place) {
  if (entries_.erase(place) != 0) news_.insert(place);
}

void Ledger::clear() {
  for (const auto& entry : entries_) news_.insert(entry.first);
  entries_.clear();
}

fabric::CountersUpdate Ledger::take_news() {
  fabric::CountersUpdate update;
  for (const fabric::Place place : std::exchange(news_, {})) {
    if (const auto found = entries_.find(place); found != entries_.end()) {
      update.samples.push_back(found->second.sample(place));
    } else {
      update.removed.push_back(place);
    }
  }
  return update;
}

fabric::CountersUpdate Ledger::snapshot() const {
  fabric::CountersUpdate update{.complete = true};
  update.samples.reserve(entries_.size());
  for (const auto& [place, entry] : entries_) update.samples.push_back(entry.sample(place));
  return update;
}

}  // namespace weft::perf
