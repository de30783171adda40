"""One GPU scales memory that lives on another, with nothing but ctypes. docs/c.md says how to run this."""

import sys
from ctypes import CDLL, byref, c_char_p, c_float, c_int32, c_size_t, c_uint32, c_void_p, sizeof
from pathlib import Path

UR_DEVICE_TYPE_GPU = 3
lib, adapter = CDLL("liburgo.so.1"), c_void_p()


def call(name, *args):
    """Without prototypes ctypes passes a Python int as a C int, so handles and sizes must be wrapped."""
    if getattr(lib, name)(*args) != 0:
        message = c_char_p(b"urgo did not start")
        lib.urAdapterGetLastError(adapter, byref(message), byref(c_int32()))
        sys.exit(f"{name}: {message.value.decode()}")


def make(name, *args):
    """Calls a function whose last parameter receives a handle or an address."""
    made = c_void_p()
    call(name, *args, byref(made))
    return made


if len(sys.argv) != 2:
    sys.exit("usage: peer.py IMAGE, a file that has the kernel scale")
image = Path(sys.argv[1]).read_bytes()

platform, devices, count = c_void_p(), (c_void_p * 2)(), c_uint32()
call("urAdapterGet", 1, byref(adapter), None)
call("urPlatformGet", adapter, 1, byref(platform), byref(count))
if count.value > 0:
    call("urDeviceGet", platform, UR_DEVICE_TYPE_GPU, 2, devices, byref(count))
if count.value < 2:
    sys.exit("this needs two GPUs: set URGO_ADAPTER=null to simulate them, or URGO_LOGICAL_DEVICES=2 to split one")
a, b = map(c_void_p, devices)
call("urUsmP2PEnablePeerAccessExp", a, b)

context = make("urContextCreate", 2, devices, None)
queue = make("urQueueCreate", context, a, None)
program = make("urProgramCreateWithBinary", context, 1, byref(a), byref(c_size_t(len(image))), byref(c_char_p(image)), None)
call("urProgramBuild", context, program, None)
scale = make("urKernelCreate", program, b"scale")

values = (c_float * 4)(1, 2, 3, 4)
size = c_size_t(sizeof(values))
x = make("urUSMDeviceAlloc", context, b, None, None, size)
call("urEnqueueUSMMemcpy", queue, False, x, values, size, 0, None, None)
call("urKernelSetArgPointer", scale, 0, None, x)
for index, value in (1, c_float(2)), (2, c_int32(len(values))):
    call("urKernelSetArgValue", scale, index, c_size_t(sizeof(value)), None, byref(value))
call("urEnqueueKernelLaunch", queue, scale, 1, None, byref(c_size_t(len(values))), None, 0, None, 0, None, None)  # a works on b's memory
call("urEnqueueUSMMemcpy", queue, True, values, x, size, 0, None, None)
print(*(f"{value:g}" for value in values))

call("urUSMFree", context, x)
call("urKernelRelease", scale)
call("urProgramRelease", program)
call("urQueueRelease", queue)
call("urContextRelease", context)
call("urUsmP2PDisablePeerAccessExp", a, b)
call("urAdapterRelease", adapter)
