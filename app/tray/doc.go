// Package tray draws the app's status as a menu, and sends back what is clicked.
//
// The menu is a pure function of the status, in model.go and row.go. It knows
// nothing of the engine: a click is a control.Request, like a command's.
// draw.go brings the real menu in line with it, touching only what differs.
//
// systray can append and hide items but not insert one, and rebuilding closes
// an open menu. So the model has slots, which are hidden while they are unused.
package tray
