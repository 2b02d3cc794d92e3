/*
 * What a capture shows, beside build IDs, about the machine and the files that it was recorded
 * with. Whatever lies at a recorded path today is a guess, and is refused if this contradicts it.
 */
#pragma once

#include "model/clock.h"
#include "model/tasks.h"
#include "symbols/elf_file.h"

#define PD_SECOND UINT64_C(1000000000)

enum pd_match {
	PD_UNTOLD,
	PD_MATCHES,
	PD_DIFFERS,
};

/** Times are in nanoseconds since 1970. */
struct pd_evidence {
	struct pd_capture *capture;
	const struct pd_tasks *tasks;
	const struct pd_clock *clock;
	/* The recorder's, against ours. */
	enum pd_match host;
	enum pd_match release;
	enum pd_match boot;
	bool may_have_cortex_a53;
	uint64_t written; /* When the capture last was; 0 if it is no file. */
	uint64_t created; /* When that writing began. */
	uint64_t booted;  /* This machine. */
	/* By file, if its name has several inodes: the one that was mapped last, + 1. */
	uint32_t *last_rival;
	struct pd_map by_inode; /* From that number and an inode to a file. */
};

bool pd_evidence_init(struct pd_evidence *evidence, struct pd_capture *capture,
		      const struct pd_tasks *tasks, struct pd_job *job);
void pd_evidence_deinit(struct pd_evidence *evidence);

static inline uint64_t pd_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * PD_SECOND + (uint64_t)time.tv_nsec;
}

/** When an epoch began, or the recording if that is later; 0 if the capture does not tell. */
uint64_t pd_wall_time_of_epoch(const struct pd_evidence *evidence, pd_epoch epoch);

/** Whether a file with another inode has taken a mapped file's path since it was mapped. */
bool pd_was_replaced(const struct pd_evidence *evidence, const struct pd_mapped_file *file, int fd,
		     const struct stat *status);

/** Whether that was before the recorder read the build ID from that path. */
bool pd_was_replaced_in_recording(const struct pd_evidence *evidence,
				  const struct pd_mapped_file *file, const struct pd_elf *found);

/** Whether the loader would have mapped this much code of the file that was found. */
bool pd_has_shape_of(const struct pd_mapped_file *file, const struct pd_elf *found);

/** Whether what lies at a mapped file's path cannot be what ran. Check the job afterwards. */
bool pd_contradicts(const struct pd_evidence *evidence, const struct pd_mapped_file *file,
		    const struct pd_elf *found, struct pd_job *job);

/** Of several files with one name, the one that was mapped last. NULL if there is only one. */
const struct pd_mapped_file *pd_last_rival(const struct pd_evidence *evidence,
					   const struct pd_mapped_file *file);

/** Of several files with one name, the one that has an inode, or NULL. */
const struct pd_mapped_file *pd_rival_with_inode(const struct pd_evidence *evidence,
						 const struct pd_mapped_file *file, uint64_t inode);
