/* Loaded with LD_PRELOAD, this makes a local disk behave as some network file systems do.

   FAIL_CALL=fsync or close, and FAIL_PATH=TEXT: that call fails with "quota exceeded" on files that
   are open for writing and have TEXT in their path.
   NO_LOCKS: every lock is granted, as it is to processes on different machines. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int pass_on(const char *call, int descriptor) {
    const char *failing = getenv("FAIL_CALL");
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    int fails = failing && !strcmp(failing, call) && readlink(link, path, sizeof path - 1) > 0 &&
                strstr(path, getenv("FAIL_PATH")) && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    int status = ((int (*)(int))dlsym(RTLD_NEXT, call))(descriptor);
    if (fails) errno = EDQUOT;
    return fails ? -1 : status;
}

int fsync(int descriptor) { return pass_on("fsync", descriptor); }

int close(int descriptor) { return pass_on("close", descriptor); }

int flock(int descriptor, int operation) {
    return getenv("NO_LOCKS") ? 0 : ((int (*)(int, int))dlsym(RTLD_NEXT, "flock"))(descriptor, operation);
}

int fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (command == F_OFD_SETLK && getenv("NO_LOCKS")) return 0;
    return ((int (*)(int, int, ...))dlsym(RTLD_NEXT, "fcntl"))(descriptor, command, argument);
}
