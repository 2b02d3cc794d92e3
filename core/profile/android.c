#include "profile/android.h"

enum pd_android_role pd_android_role_of(const struct pd_function *function)
{
	/* simpleperf names the code that the JIT makes after the file that has its symbols. */
	static const struct {
		const char *mark;
		enum pd_android_role role;
	} marks[] = {
		{ "/libart.so", PD_ANDROID_RUNTIME },
		{ "/libartd.so", PD_ANDROID_RUNTIME },
		{ "_jit_app_cache", PD_ANDROID_COMPILED },
		{ "_jit_zygote_cache", PD_ANDROID_COMPILED },
		{ "/TemporaryFile", PD_ANDROID_COMPILED },
		{ ".jar", PD_ANDROID_BYTECODE },
		{ ".dex", PD_ANDROID_BYTECODE },
		{ ".vdex", PD_ANDROID_BYTECODE },
		{ "dexfile_in_memory", PD_ANDROID_BYTECODE },
	};
	if (pd_ends_with(function->name->text, "jni_trampoline"))
		return PD_ANDROID_TRAMPOLINE;
	struct pd_bytes path = function->binary->name;
	for (size_t i = 0; path.size && i < PD_COUNT(marks); i++) {
		if (memmem(path.data, path.size, marks[i].mark, strlen(marks[i].mark)))
			return marks[i].role;
	}
	return pd_ends_with(path, ".apk") ? PD_ANDROID_BYTECODE : PD_ANDROID_NATIVE;
}

static enum pd_android_role role_of(const struct pd_catalog *catalog, struct pd_frame frame)
{
	return pd_function_at(catalog, frame.key >> 1)->android_role;
}

static bool is_runtime(enum pd_android_role role)
{
	return role == PD_ANDROID_RUNTIME || role == PD_ANDROID_TRAMPOLINE;
}

static bool is_java(enum pd_android_role role)
{
	return role == PD_ANDROID_BYTECODE || role == PD_ANDROID_COMPILED;
}

static size_t drop_beside_java(const struct pd_catalog *catalog, struct pd_frame *frames,
			       size_t count)
{
	size_t kept = 0;
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && is_runtime(role_of(catalog, frames[end])))
			end++;
		bool beside_java = (kept && is_java(role_of(catalog, frames[kept - 1]))) ||
				   (end < count && is_java(role_of(catalog, frames[end])));
		for (size_t i = start; i < end; i++) {
			/* What a trampoline calls is a native method, even in the runtime. */
			if (!beside_java || (i + 1 < end && role_of(catalog, frames[i + 1]) ==
								    PD_ANDROID_TRAMPOLINE))
				frames[kept++] = frames[i];
		}
		if (end < count)
			frames[kept++] = frames[end++];
	}
	return kept;
}

/** A method that goes on in its compiled form has not called itself. */
static bool continues(const struct pd_function *callee, const struct pd_function *caller)
{
	return callee->android_role == PD_ANDROID_COMPILED && callee->has_symbol &&
	       caller->android_role == PD_ANDROID_BYTECODE && caller->name == callee->name;
}

size_t pd_drop_runtime_frames(const struct pd_catalog *catalog, struct pd_frame *frames,
			      size_t count)
{
	count = drop_beside_java(catalog, frames, count);
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		if (i + 1 == count || !continues(pd_function_at(catalog, frames[i].key >> 1),
						 pd_function_at(catalog, frames[i + 1].key >> 1)))
			frames[kept++] = frames[i];
	}
	return kept;
}
