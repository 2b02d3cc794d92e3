#include "etm/opencsd_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef PD_CHECKS_LEAKS
#include <sanitizer/lsan_interface.h>
#endif

#define FIND(name) (found.name = dlsym(handle, "ocsd_" #name))

bool pd_load_opencsd(struct pd_opencsd_library *library, struct pd_error *err)
{
	char name[64];
	snprintf(name, sizeof(name), "libopencsd_c_api.so.%d", OCSD_VER_MAJOR);
	void *handle = dlopen(name, RTLD_NOW);
	struct pd_opencsd_library found;
	if (handle && FIND(def_errlog_init) && FIND(create_dcd_tree) && FIND(destroy_dcd_tree) &&
	    FIND(dt_create_decoder) && FIND(dt_set_gen_elem_outfn) &&
	    FIND(dt_add_callback_mem_acc) && FIND(dt_process_data)) {
		*library = found;
#ifdef PD_CHECKS_LEAKS
		/* Look for leaks before its destructors drop what it holds for each kept tree. */
		(void)atexit(__lsan_do_leak_check);
#endif
		return true;
	}
	const char *reason = dlerror();
	errno = ELIBACC;
	return pd_fail_errno(err, "cannot load OpenCSD (%s)", reason);
}
