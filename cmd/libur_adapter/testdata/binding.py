"""Uses the binding that examples/generator gives: handles, constants, structures, a union, a callback and errors."""

import sys
from ctypes import ArgumentError, byref, c_char_p, c_float, c_int32, c_size_t, c_void_p, sizeof
from pathlib import Path

from urgo import *

adapter, platform, device = ur_adapter_handle_t(), ur_platform_handle_t(), ur_device_handle_t()
context, queue, program, kernel = ur_context_handle_t(), ur_queue_handle_t(), ur_program_handle_t(), ur_kernel_handle_t()
urAdapterGet(1, adapter, None)
urPlatformGet(adapter, 1, platform, None)
urDeviceGet(platform, UR_DEVICE_TYPE_GPU, 1, device, None)
urContextCreate(1, device, None, context)
ended = []
deleter = ur_context_extended_deleter_t(ended.append)
urContextSetExtendedDeleter(context, deleter, 42)
urQueueCreate(context, device, ur_queue_properties_t(UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, flags=UR_QUEUE_FLAG_PROFILING_ENABLE), queue)
flags = ur_queue_flags_t()
urQueueGetInfo(queue, UR_QUEUE_INFO_FLAGS, sizeof(flags), byref(flags), None)
assert flags.value == UR_QUEUE_FLAG_PROFILING_ENABLE

image = Path(sys.argv[1]).read_bytes()
urProgramCreateWithBinary(context, 1, device, c_size_t(len(image)), byref(c_char_p(image)), None, program)
urProgramBuild(context, program, None)
try:
    urKernelCreate(program, b"sacle", kernel)
    sys.exit("a wrong name was found")
except Error as error:
    assert error.result == UR_RESULT_ERROR_INVALID_KERNEL_NAME and 'did you mean "scale"' in str(error), error
try:
    urQueueFinish(context)
    sys.exit("a context passed for a queue")
except ArgumentError:
    pass
urKernelCreate(program, b"scale", kernel)

x = c_void_p()
urUSMSharedAlloc(context, device, None, None, 16, byref(x))
values = (c_float * 4).from_address(x.value)
values[:] = 1, 2, 3, 4
urKernelSetArgPointer(kernel, 0, None, x)
urKernelSetArgValue(kernel, 1, 4, None, byref(c_float(2)))
urKernelSetArgValue(kernel, 2, 4, None, byref(c_int32(4)))
properties = (ur_kernel_launch_property_t * 2)()
properties[1].id, properties[1].value.workgroup_mem_size = UR_KERNEL_LAUNCH_PROPERTY_ID_WORK_GROUP_MEMORY, 1 << 30
try:
    urEnqueueKernelLaunch(queue, kernel, 1, None, c_size_t(4), None, 2, properties, 0, None, None)
    sys.exit("a group got a gigabyte of local memory")
except Error as error:
    assert str(1 << 30) in str(error), error
urEnqueueKernelLaunch(queue, kernel, 1, None, c_size_t(4), None, 0, None, 0, None, None)
urQueueFinish(queue)
print(*(f"{value:g}" for value in values))

urUSMFree(context, x)
urKernelRelease(kernel)
urProgramRelease(program)
urQueueRelease(queue)
urContextRelease(context)
assert ended == [42]
urAdapterRelease(adapter)
