/* Why some of a trace cannot be followed. */
#pragma once

enum pd_etm_gap {
	PD_GAP_NONE,
	/* The trace is at fault. */
	PD_GAP_LOST,	       /* The hardware wrote it, but the capture does not have it. */
	PD_GAP_TRUNCATED,      /* The buffer was full, or ends inside a packet. */
	PD_GAP_OVERFLOW,       /* The trace unit dropped it. */
	PD_GAP_UNSYNCHRONISED, /* It comes before the first synchronisation point. */
	PD_GAP_BAD_PACKET,
	PD_GAP_UNSUPPORTED,
	PD_GAP_NO_ADDRESS, /* Atoms, with nothing to say where they start. */
	PD_GAP_NO_PATH,	   /* The trace leaves out which way the code went, or it was undone. */
	/* The code is. */
	PD_GAP_UNMAPPED,
	PD_GAP_MISSING_BINARY,
	PD_GAP_WRONG_BINARY,
	PD_GAP_NO_CODE,	     /* The binary has no code there. */
	PD_GAP_INCONSISTENT, /* The code cannot have given this trace. */
};
