// Package ur is one GPU runtime for NVIDIA, AMD and simulated devices.
//
// [Open] loads adapters and lists their devices. A [Context] joins devices and
// owns what they share: [Memory], a [Queue] of commands, an [Event], a [Program].
//
// # Bytes and elements
//
// Every size, offset and pitch of a method counts bytes, and a [Range] counts work-items.
// [AllocDevice], [Write], [Read] and their kin are the typed forms of those methods. They work
// on a [USM], and their n, and its Len and Slice, count elements.
//
// # Safety
//
// Every argument is checked before it reaches a driver, and before the device's
// capabilities. A failure is an [*Error], which matches one [Result] with errors.Is.
// Any goroutine may call anything at any time, Close included. No driver ever sees
// Go memory.
//
// # Waiting
//
// The calls that wait for a device take a context.Context. Free and Close do not
// wait: what unfinished work may still use is released when that work ends. An
// allocation can wait for such memory, as [Config.AllocTimeout] describes.
package ur
