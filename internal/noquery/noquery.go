// Package noquery keeps bubbletea, which Pulumi's SDK imports, from asking the terminal for its colours as the program
// starts. That swallows what the user has typed ahead, and waits 5 s for a terminal that does not answer.
//
// No terminal called "dumb" is asked. This package must import only os, so that Go initialises it before bubbletea.
package noquery

import "os"

var term = os.Getenv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// Done puts the terminal's name back. Call it first in main.
func Done() { _ = os.Setenv("TERM", term) }
