//go:build !darwin

package app

import "mcpnap/app/control"

func asTheKernelSees(m control.Memory) control.Memory { return m }
