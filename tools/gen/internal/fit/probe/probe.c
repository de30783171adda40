// Measures a loader. This one library is both the program, which starts the loader and calls its
// functions, and the loader's only adapter, whose slots do nothing but note their numbers. It prints
//
//	table NAME OFFSET SLOTS VERSION   when the loader asks for a table
//	slot NAME NUMBER                  when a function has led to a slot
//
// loader.go appends a GETTER for each table, the THUNKs and their array.

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int (*thunk)(void);
extern const thunk thunks[MOST_SLOTS];

static void *loader;
static int reached;

#define THUNK(number) static int thunk##number(void) { return reached = number, 0; }
#define GETTER(name) int urGet##name##ProcAddrTable(uint32_t version, thunk *table) { return fill(#name, __func__, version, table); }

// No header need say how long a table is. But the loader has a getter of the same name, which
// copies the table: so its length is that of what changes in the copy.
static int length_of(const char *getter, uint32_t version) {
	uintptr_t copy[MOST_SLOTS];
	memset(copy, 0xff, sizeof copy);
	((int (*)(uint32_t, void *))dlsym(loader, getter))(version, copy);
	int length = MOST_SLOTS;
	while (length > 0 && copy[length - 1] == UINTPTR_MAX)
		length--;
	return length;
}

static int fill(const char *name, const char *getter, uint32_t version, thunk *table) {
	static thunk *first;
	static bool measuring; // the loader's getter calls this one again
	if (measuring)
		return 0;
	measuring = true;
	int length = length_of(getter, version);
	measuring = false;
	if (first == NULL)
		first = table;
	long offset = table - first;
	printf("table %s %ld %d %u\n", name, offset, length, version);
	if (offset >= 0 && offset + length <= MOST_SLOTS)
		memcpy(table, thunks + offset, length * sizeof *table);
	return 0;
}

// The arguments are the loader's path and the names of its functions.
int main(int argc, char **argv) {
	setvbuf(stdout, NULL, _IOLBF, 0);
	int (*start)(uint32_t, void *);
	if ((loader = dlopen(argv[1], RTLD_LAZY)) == NULL || (start = dlsym(loader, "urLoaderInit")) == NULL)
		return fprintf(stderr, "%s\n", dlerror()), 1;
	int result = start(0, NULL);
	if (result != 0)
		return fprintf(stderr, "urLoaderInit gives %d\n", result), 1;
	// With one adapter and no layer, a loader passes on its arguments unread. These are more than any function takes.
	struct arguments { uintptr_t words[64]; } zeros = {0};
	for (int i = 2; i < argc; i++) {
		reached = -1;
		((int (*)(long, long, long, long, long, long, long, long, struct arguments))dlsym(loader, argv[i]))(0, 0, 0, 0, 0, 0, 0, 0, zeros);
		if (reached >= 0)
			printf("slot %s %d\n", argv[i], reached);
	}
	_Exit(0); // a loader's own exit might call slots, whose answers mean nothing
}
