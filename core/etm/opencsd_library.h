/*
 * OpenCSD is loaded when it is first needed. Few files need it, and with the C++ runtime that it
 * brings along it would double the time that every command takes to start.
 */
#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include "base/error.h"

struct pd_opencsd_library {
	typeof(ocsd_def_errlog_init) *def_errlog_init;
	typeof(ocsd_create_dcd_tree) *create_dcd_tree;
	typeof(ocsd_destroy_dcd_tree) *destroy_dcd_tree;
	typeof(ocsd_dt_create_decoder) *dt_create_decoder;
	typeof(ocsd_dt_set_gen_elem_outfn) *dt_set_gen_elem_outfn;
	typeof(ocsd_dt_add_callback_mem_acc) *dt_add_callback_mem_acc;
	typeof(ocsd_dt_process_data) *dt_process_data;
};

/** Leaves `library` alone on failure. It is never unloaded. */
bool pd_load_opencsd(struct pd_opencsd_library *library, struct pd_error *err);
