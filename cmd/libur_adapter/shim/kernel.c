// Answers the calls that SYCL makes before every launch, so that a launch enters Go once.

#include "shim.h"

#include <string.h>

// claim checks an argument and sets its kind. The parameter for local memory takes its offset.
static ur_result_t claim(const char *function, ur_kernel_handle_t kernel, uint32_t index, size_t size, enum urgo_argument_kind kind) {
	if (index >= kernel->signature->count)
		return urgo_refuse(UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, function, "the kernel has fewer parameters");
	struct urgo_argument *argument = &kernel->signature->arguments[index];
	if (kind == URGO_LOCAL ? size == 0 || argument->size > sizeof(size_t) : size != argument->size)
		return urgo_refuse(UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, function, "the parameter has another size");
	argument->kind = kind;
	return URGO_SUCCESS;
}

static ur_result_t set_value(const char *function, ur_kernel_handle_t kernel, uint32_t index, size_t size, const void *value) {
	ur_result_t result = claim(function, kernel, index, size, URGO_VALUE);
	if (result == URGO_SUCCESS)
		memcpy(kernel->signature->arguments[index].value, value, size);
	return result;
}

ur_result_t shim_urKernelSetArgValue(ur_kernel_handle_t kernel, uint32_t index, size_t size,
                                     const ur_kernel_arg_value_properties_t *properties, const void *value) {
	// An integer may be wider than its parameter by zeros: see valueFits in kernel.go.
	if (index < kernel->signature->count && size <= sizeof(uint64_t))
		while (size > kernel->signature->arguments[index].size && ((const char *)value)[size - 1] == 0)
			size--;
	return set_value("urKernelSetArgValue", kernel, index, size, value);
}

ur_result_t shim_urKernelSetArgPointer(ur_kernel_handle_t kernel, uint32_t index,
                                       const ur_kernel_arg_pointer_properties_t *properties, const void *pointer) {
	return set_value("urKernelSetArgPointer", kernel, index, sizeof pointer, &pointer);
}

ur_result_t shim_urKernelSetArgLocal(ur_kernel_handle_t kernel, uint32_t index, size_t size,
                                     const ur_kernel_arg_local_properties_t *properties) {
	ur_result_t result = claim("urKernelSetArgLocal", kernel, index, size, URGO_LOCAL);
	if (result == URGO_SUCCESS)
		kernel->signature->arguments[index].local_size = size;
	return result;
}

ur_result_t shim_urKernelSetArgMemObj(ur_kernel_handle_t kernel, uint32_t index,
                                      const ur_kernel_arg_mem_obj_properties_t *properties, ur_mem_handle_t buffer) {
	ur_result_t result = claim("urKernelSetArgMemObj", kernel, index, sizeof(void *), URGO_BUFFER);
	if (result == URGO_SUCCESS) {
		struct urgo_argument *argument = &kernel->signature->arguments[index];
		argument->buffer = buffer;
		argument->access = properties != NULL ? properties->memoryAccess : UR_MEM_FLAG_READ_WRITE;
	}
	return result;
}

bool shim_urKernelGetGroupInfo(ur_kernel_handle_t kernel, ur_device_handle_t device, ur_kernel_group_info_t property,
                               size_t size, void *value, size_t *size_out) {
	const size_t needed = sizeof kernel->signature->required_group;
	if (property != UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE || size < needed || size_out != NULL)
		return false;
	memcpy(value, kernel->signature->required_group, needed);
	return true;
}
