package app

import (
	"golang.org/x/sys/unix"

	"mcpnap/app/control"
)

// pressureCritical is NOTE_MEMORYSTATUS_PRESSURE_CRITICAL in XNU.
const pressureCritical = 4

// asTheKernelSees takes the figures of memory_pressure(1). gopsutil counts free
// and inactive pages, which the kernel keeps up even while it swaps.
func asTheKernelSees(m control.Memory) control.Memory {
	if percent, err := unix.SysctlUint32("kern.memorystatus_level"); err == nil {
		m.Available = m.Total / 100 * uint64(percent)
	}
	level, _ := unix.SysctlUint32("kern.memorystatus_vm_pressure_level") // unknown is not critical
	m.Critical = level == pressureCritical
	return m
}
