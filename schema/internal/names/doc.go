// Package names turns what an API calls things into names that are safe in every SDK language.
//
// Generators derive further names from each one: Go declares FooArgs, FooArray and FooOutput beside Foo, Python
// turns fooBar into foo_bar, and some file systems ignore case. So names are handed out by a [Scope] or by
// [EscapeFields], which know these forms. Nothing is refused: a name that cannot be used is escaped, and what goes
// on the wire never changes.
package names
