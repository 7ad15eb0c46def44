/* What the kernel says of a stopped thread's descriptors. */
#pragma once

#include <sys/types.h>

#include "tracer/model/open_file.h"
#include "tracer/shared/file_probe.h"

/* A new description of an open descriptor, or of the working directory; or NULL. */
struct open_file *descriptor_describe(pid_t tid, int fd);
struct open_file *descriptor_describe_working_directory(pid_t tid);

/* The name is as the tracer would spell it, not as the thread would under chroot. */
void descriptor_probe(pid_t tid, int fd, struct file_probe *probe);
/* Those that this kernel's name_to_handle_at takes. */
int descriptor_handle_flags(void);
bool descriptor_is_open(pid_t tid, int fd);
/* For a child that has not run yet. */
enum inheritance descriptor_inheritance(pid_t parent, pid_t child, int fd);
bool descriptor_blocks(pid_t tid, int fd);
/* What lseek(fd, 0, SEEK_CUR) would return, or UNKNOWN. */
int64_t descriptor_position(pid_t tid, int fd);
/* The file type bits of st_mode, or 0. */
mode_t descriptor_type(pid_t tid, int fd);
/* The same, for a file that has no descriptor. */
mode_t path_type(pid_t tid, struct text path);
/* Whether it is one of /dev/zero, /dev/urandom and their kin. */
bool descriptor_is_memory_device(pid_t tid, int fd);
/* Whether it is a TCP or Unix stream socket, which keeps no message boundaries. */
bool descriptor_is_stream_socket(pid_t tid, int fd);
