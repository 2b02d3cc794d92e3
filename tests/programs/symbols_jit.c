/* Runs a copy of one of its functions from anonymous memory, and names it in ./perf-PID.map. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	CODE_SIZE = 256
};

static void model(volatile unsigned long *total)
{
	for (unsigned long i = 0; i < 300000; i++)
		*total += i;
}

int main(void)
{
	char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	snprintf(path, sizeof(path), "perf-%d.map", (int)getpid());
	FILE *map = code == MAP_FAILED ? NULL : fopen(path, "w");
	if (!map)
		return 1;
	fprintf(map, "%lx %x JS:*compiled app.js:7\n", (unsigned long)code, CODE_SIZE);
	fclose(map);
	memcpy(code, (void *)model, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	volatile unsigned long total = 0;
	while (clock() < CLOCKS_PER_SEC / 20)
		((typeof(model) *)code)(&total);
	return 0;
}
