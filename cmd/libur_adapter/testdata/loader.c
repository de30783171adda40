// Plays the loader of this DPC++ release, or with a macro set that of another. It is built
// as a library, like a real one. It prints the number of adapters that it finds.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef OLDER
void urGetGlobalProcAddrTable(void) {}
#endif
#ifdef NEWER
#define urEnqueueKernelLaunch urEnqueueKernelLaunchWithArguments
#endif
#ifndef VERSION
#define VERSION 0xc
#endif
#ifndef IMAGES_AT
#define IMAGES_AT 145
#endif

#define _UR_API(name) void name(void) {}
#include <ur_api_funcs.def>

int main(int argc, char **argv) {
	void *library = dlopen(argv[1], RTLD_LAZY), *flat[256] = {0};
	if (library == NULL)
		return 2;
	const struct {
		const char *getter;
		int at;
	} tables[] = {{"urGetAdapterProcAddrTable", 0}, {"urGetBindlessImagesExpProcAddrTable", IMAGES_AT}, {"urGetEnqueueExpProcAddrTable", 116}};
	for (int i = 0; i < 3; i++)
		((int (*)(uint32_t, void *))dlsym(library, tables[i].getter))(VERSION, flat + tables[i].at);
	uint32_t adapters = 0;
	if (flat[0] != NULL)
		((int (*)(uint32_t, void *, uint32_t *))flat[0])(0, NULL, &adapters);
	printf("%u\n", adapters);
	return adapters == 1 && flat[122] == NULL; // the undeclared slot
}
