#pragma once

#include "support/memory_fabric.h"

// Each adds a fabric, and returns the port of "host0", a good place for the SM. Hosts are numbered through
// the whole fabric and take their switch's lowest ports. Every switch has `spare_ports` free ones at the end.
namespace weft::test {

struct ShapeSpec {
  DeviceSpec switches;
  DeviceSpec hosts;
  unsigned spare_ports = 2;
};

/// "switch0" to "switchN", each joined to the next.
DevicePort& build_line(MemoryFabric& fabric, unsigned switches, unsigned hosts_each,
                       const ShapeSpec& spec = {});
/// Each "leafN" is joined to each "spineN".
DevicePort& build_fat_tree(MemoryFabric& fabric, unsigned leaves, unsigned spines, unsigned hosts_each,
                           const ShapeSpec& spec = {});
/// Pods of `width` "leafN" and `width` "spineN", under `width` squared "coreN".
DevicePort& build_fat_tree3(MemoryFabric& fabric, unsigned pods, unsigned width, unsigned hosts_each,
                            const ShapeSpec& spec = {});
/// "switchN" row by row. One row makes a ring.
DevicePort& build_torus(MemoryFabric& fabric, unsigned columns, unsigned rows, unsigned hosts_each,
                        const ShapeSpec& spec = {});
/// A random tree of "switchN", and `extra_cables` more between any two of them.
DevicePort& build_random(MemoryFabric& fabric, Dice& dice, unsigned switches, unsigned extra_cables,
                         unsigned hosts_each, const ShapeSpec& spec = {});

}  // namespace weft::test
