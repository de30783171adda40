// Keeps each thread's last failure, and tells the logger of it.

#include "shim.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

_Thread_local struct urgo_failure urgo_failure;

static pthread_mutex_t logger_lock = PTHREAD_MUTEX_INITIALIZER;
static struct logger {
	void (*callback)(ur_logger_level_t level, const char *message, void *data);
	void *data;
	ur_logger_level_t level;
} logger;

void urgo_complain(const char *format, ...) {
	char text[sizeof urgo_failure.message + 256];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	ur_backend_t backend = urgo_link.backend;
	fprintf(stderr, "%s: %s\n", backend == UR_BACKEND_CUDA ? "urgo's CUDA adapter" : backend == UR_BACKEND_HIP ? "urgo's HIP adapter" : "liburgo", text);
}

ur_result_t urgo_report(ur_result_t result, const char *function) {
	pthread_mutex_lock(&logger_lock);
	struct logger to = logger;
	pthread_mutex_unlock(&logger_lock);

	char text[sizeof urgo_failure.message + 128];
	snprintf(text, sizeof text, "%s: %s", function, urgo_failure.message);
	if (urgo_link.trace)
		urgo_complain("%s", text);
	if (to.callback != NULL && to.level <= UR_LOGGER_LEVEL_ERROR)
		to.callback(UR_LOGGER_LEVEL_ERROR, text, to.data);
	return result;
}

ur_result_t urgo_refuse(ur_result_t result, const char *function, const char *why) {
	urgo_failure.code = 0;
	snprintf(urgo_failure.message, sizeof urgo_failure.message, "%s", why);
	return urgo_report(result, function);
}

ur_result_t urgo_unsupported(const char *function) {
	return urgo_refuse(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, function, "urgo does not support this");
}

ur_result_t shim_urAdapterGetLastError(ur_adapter_handle_t adapter, const char **message, int32_t *code) {
	*message = urgo_failure.message;
	*code = urgo_failure.code;
	return URGO_SUCCESS;
}

ur_result_t shim_urAdapterSetLoggerCallback(ur_adapter_handle_t adapter, ur_logger_callback_t callback, void *data, ur_logger_level_t level) {
	pthread_mutex_lock(&logger_lock);
	logger = (struct logger){(void (*)(ur_logger_level_t, const char *, void *))callback, data, level};
	pthread_mutex_unlock(&logger_lock);
	return URGO_SUCCESS;
}

ur_result_t shim_urAdapterSetLoggerCallbackLevel(ur_adapter_handle_t adapter, ur_logger_level_t level) {
	pthread_mutex_lock(&logger_lock);
	logger.level = level;
	pthread_mutex_unlock(&logger_lock);
	return URGO_SUCCESS;
}
