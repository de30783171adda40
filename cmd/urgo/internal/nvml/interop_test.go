//go:build interop

package nvml

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
)

func installed(t *testing.T, file string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(os.Getenv("URGO_INTEROP_NVML"), "targets", "*", file))
	NewWithT(t).Expect(found).NotTo(BeEmpty(), "URGO_INTEROP_NVML has no %s; run scripts/interop.sh", file)
	return found[0]
}

func TestInteropNumbersMatchTheHeader(t *testing.T) {
	var pci pciInfo
	var field fieldValue
	program := "#include <stddef.h>\n#include <nvml.h>\n"
	for expression, ours := range map[string]any{
		"NVML_SUCCESS": success, "NVML_ERROR_NOT_SUPPORTED": notSupported, "NVML_ERROR_DRIVER_NOT_LOADED": driverNotLoaded,
		"NVML_ERROR_GPU_IS_LOST": gpuIsLost, "NVML_ERROR_RESET_REQUIRED": resetRequired, "NVML_ERROR_LIB_RM_VERSION_MISMATCH": versionMismatch,
		"NVML_NVLINK_MAX_LINKS": maxLinks, "NVML_DEVICE_MIG_ENABLE": migEnabled, "NVML_NVLINK_DEVICE_TYPE_SWITCH": remoteSwitch,
		"NVML_NVLINK_STATE_INACTIVE": linkInactive, "NVML_FEATURE_DISABLED": linkInactive,

		"NVML_NVLINK_ERROR_DL_REPLAY": counterReplay, "NVML_NVLINK_ERROR_DL_RECOVERY": counterRecovery,
		"NVML_NVLINK_ERROR_DL_CRC_FLIT": counterFlitCRC, "NVML_NVLINK_ERROR_DL_CRC_DATA": counterDataCRC,

		"NVML_FI_DEV_NVLINK_LINK_COUNT": fieldLinkCount, "NVML_FI_DEV_NVLINK_GET_STATE": fieldState,
		"NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY": fieldReplay, "NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY": fieldRecovery,
		"NVML_FI_DEV_NVLINK_ERROR_DL_CRC": fieldCRC, "NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS": fieldReceiveErrors,
		"NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS": fieldRecoveryEvents,

		"NVML_VALUE_TYPE_UNSIGNED_INT": typeUint32, "NVML_VALUE_TYPE_UNSIGNED_LONG": typeULong, "NVML_VALUE_TYPE_UNSIGNED_LONG_LONG": typeUint64,

		"sizeof(nvmlPciInfo_t)":                  unsafe.Sizeof(pci),
		"offsetof(nvmlPciInfo_t, domain)":        unsafe.Offsetof(pci.domain),
		"offsetof(nvmlPciInfo_t, bus)":           unsafe.Offsetof(pci.bus),
		"offsetof(nvmlPciInfo_t, device)":        unsafe.Offsetof(pci.device),
		"sizeof(nvmlFieldValue_t)":               unsafe.Sizeof(field),
		"offsetof(nvmlFieldValue_t, fieldId)":    unsafe.Offsetof(field.fieldID),
		"offsetof(nvmlFieldValue_t, scopeId)":    unsafe.Offsetof(field.scopeID),
		"offsetof(nvmlFieldValue_t, valueType)":  unsafe.Offsetof(field.valueType),
		"offsetof(nvmlFieldValue_t, nvmlReturn)": unsafe.Offsetof(field.status),
		"offsetof(nvmlFieldValue_t, value)":      unsafe.Offsetof(field.value),
	} {
		program += fmt.Sprintf("_Static_assert(%s == %d, %[1]q);\n", expression, ours)
	}
	// An enum with no negative value is compatible with unsigned int.
	cTypes := map[string]string{
		"uintptr": "nvmlDevice_t", "*uintptr": "nvmlDevice_t *", "string": "const char *", "int32": "int", "uint32": "unsigned",
		"*uint32": "unsigned *", "*uint64": "unsigned long long *", "*nvml.pciInfo": "nvmlPciInfo_t *", "*nvml.fieldValue": "nvmlFieldValue_t *",
	}
	for name, function := range new(functions).symbols() {
		var params []string
		for param := range reflect.TypeOf(function).Elem().Ins() {
			params = append(params, cTypes[param.String()])
		}
		if params == nil {
			params = []string{"void"}
		}
		program += fmt.Sprintf("_Static_assert(__builtin_types_compatible_p(__typeof__(%s), nvmlReturn_t(%s)), %[1]q);\n", name, strings.Join(params, ", "))
	}
	cc := exec.CommandContext(t.Context(), "cc", "-fsyntax-only", "-I", filepath.Dir(installed(t, "include/nvml.h")), "-xc", "-")
	cc.Stdin = strings.NewReader(program)
	output, err := cc.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", output)
}

// NVIDIA's stub exports what the real library does, and says that there is no driver.
func TestInteropTheStubLibraryHasEveryFunction(t *testing.T) {
	NewWithT(t).Expect(ErrOf(Open(installed(t, "lib/stubs/libnvidia-ml.so")))).To(MatchError(driverNotLoaded))
}
