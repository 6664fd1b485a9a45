/* liboqs-python 0.16 looks this function up when it is imported; liboqs 0.13 lacks it. */
#include <oqs/oqs.h>

OQS_API bool OQS_SIG_supports_ctx_str(const char *name) {
    OQS_SIG *algorithm = OQS_SIG_new(name);
    bool supported = algorithm != NULL && algorithm->sig_with_ctx_support;
    OQS_SIG_free(algorithm);
    return supported;
}
