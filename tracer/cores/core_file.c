#include "tracer/cores/core_file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "common/launch/proc.h"
#include "tracer/cores/core_memory.h"

enum {
    NOTE_ALIGNMENT = 4,
    AUXILIARY_VECTOR_MAX = 4096,
    SIGNED_BITS_NOTE = 0x406, /* NT_ARM_PAC_MASK, without which a debugger cannot unwind */
};

static size_t padding(size_t size, size_t alignment)
{
    return -size % alignment;
}

static void put_note(struct buffer *out, uint32_t type, const void *bytes, size_t size)
{
    static const char zeros[NOTE_ALIGNMENT];
    char name[8] = "CORE";
    if (type == SIGNED_BITS_NOTE)
        strcpy(name, "LINUX");
    put_bytes(out, &(Elf64_Nhdr){strlen(name) + 1, size, type}, sizeof(Elf64_Nhdr));
    put_bytes(out, name, sizeof name);
    put_bytes(out, bytes, size);
    put_bytes(out, zeros, padding(size, NOTE_ALIGNMENT));
}

static void put_thread(struct buffer *out, const struct core_thread *thread, int signal)
{
    elf_fpregset_t floating;
    bool has_floating = ptrace(PTRACE_GETREGSET, thread->tid, (void *)NT_PRFPREG,
                               &(struct iovec){&floating, sizeof floating}) == 0;
    struct elf_prstatus status = {.pr_info.si_signo = signal,
                                  .pr_cursig = (short)signal,
                                  .pr_pid = thread->tid,
                                  .pr_fpvalid = has_floating};
    memcpy(status.pr_reg, &thread->registers.cpu, sizeof status.pr_reg);
    put_note(out, NT_PRSTATUS, &status, sizeof status);
    if (has_floating)
        put_note(out, NT_PRFPREG, &floating, sizeof floating);
    uint64_t masks[2];
    if (ptrace(PTRACE_GETREGSET, thread->tid, (void *)SIGNED_BITS_NOTE,
               &(struct iovec){masks, sizeof masks}) == 0)
        put_note(out, SIGNED_BITS_NOTE, masks, sizeof masks);
}

static void put_process(struct buffer *out, pid_t pid, pid_t tid)
{
    char path[PROC_PATH_SIZE], vector[AUXILIARY_VECTOR_MAX];
    struct elf_prpsinfo info = {
        .pr_sname = 'R', .pr_uid = getuid(), .pr_gid = getgid(), .pr_pid = pid};
    proc_read(proc_path(path, pid, "comm"), info.pr_fname, sizeof info.pr_fname);
    info.pr_fname[strcspn(info.pr_fname, "\n")] = '\0';
    ssize_t size = proc_read(proc_path(path, tid, "cmdline"), info.pr_psargs, ELF_PRARGSZ);
    for (ssize_t i = 0; i < size - 1; i++)
        if (!info.pr_psargs[i])
            info.pr_psargs[i] = ' ';
    put_note(out, NT_PRPSINFO, &info, sizeof info);
    size = proc_read(proc_path(path, tid, "auxv"), vector, sizeof vector);
    put_note(out, NT_AUXV, vector, size > 0 ? size : 0);
}

/* A count and the page size, then each mapping's range and first page, then their names. */
static void put_files(struct buffer *out, const struct core_memory *memory)
{
    struct buffer note = {0};
    const struct segment *end = memory->segments + memory->count;
    uint64_t start[] = {0, CORE_PAGE_SIZE};
    for (const struct segment *at = memory->segments; at < end; at++)
        start[0] += at->file != NULL;
    put_bytes(&note, start, sizeof start);
    for (const struct segment *at = memory->segments; at < end; at++) {
        uint64_t place[] = {at->start, at->end, at->file_offset / CORE_PAGE_SIZE};
        if (at->file)
            put_bytes(&note, place, sizeof place);
    }
    for (const struct segment *at = memory->segments; at < end; at++)
        if (at->file)
            put_bytes(&note, at->file, strlen(at->file) + 1);
    put_note(out, NT_FILE, note.data, note.size);
    buffer_release(&note);
}

static struct text make_notes(const struct core_request *request, const struct core_memory *memory)
{
    struct buffer out = {0};
    put_process(&out, request->pid, memory->tid);
    for (size_t i = 0; i < request->thread_count; i++)
        put_thread(&out, &request->threads[i], request->signal);
    put_files(&out, memory);
    return (struct text){out.data, out.size};
}

/* Leaves the output at the page where the segments' bytes begin. */
static int write_headers(struct core_output *output, const struct core_memory *memory,
                         struct text notes, struct error *error)
{
    size_t count = 1 + memory->count;
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = ELF_MACHINE,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = count,
    };
    Elf64_Phdr *table = allocate(count * sizeof *table);
    table[0] = (Elf64_Phdr){.p_type = PT_NOTE,
                            .p_offset = sizeof header + count * sizeof *table,
                            .p_filesz = notes.size,
                            .p_align = NOTE_ALIGNMENT};
    uint64_t offset = table[0].p_offset + notes.size;
    offset += padding(offset, CORE_PAGE_SIZE);
    for (size_t i = 0; i < memory->count; i++) {
        const struct segment *segment = &memory->segments[i];
        table[i + 1] = (Elf64_Phdr){.p_type = PT_LOAD,
                                    .p_flags = segment->permissions,
                                    .p_offset = offset,
                                    .p_vaddr = segment->start,
                                    .p_filesz = segment->saved_size,
                                    .p_memsz = segment->end - segment->start,
                                    .p_align = CORE_PAGE_SIZE};
        offset += segment->saved_size;
    }
    bool failed = core_output_add(output, &header, sizeof header, error) < 0 ||
                  core_output_add(output, table, count * sizeof *table, error) < 0 ||
                  core_output_add(output, notes.data, notes.size, error) < 0;
    output->offset = table[1].p_offset;
    free(table);
    return failed ? -1 : 0;
}

static int write_core(int fd, const struct core_request *request, struct error *error)
{
    struct core_memory memory = core_memory_survey(request->threads[0].tid);
    struct core_output output = {fd, 0, request->size_limit, request->deadline};
    struct text notes = make_notes(request, &memory);
    int result = 0;
    if (!memory.count)
        result = error_set(error, "its memory cannot be read");
    else if (memory.count + 1 >= PN_XNUM)
        result = error_set(error, "it has more than %d mappings", PN_XNUM - 2);
    else if (write_headers(&output, &memory, notes, error) < 0 ||
             core_memory_copy(&memory, &output, error) < 0)
        result = -1;
    free((char *)notes.data);
    core_memory_release(&memory);
    return result;
}

int core_file_write(const char *path, const struct core_request *request, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set_errno(error, "it cannot be made");
    int result = write_core(fd, request, error);
    if (close(fd) != 0 && result == 0)
        result = error_set_errno(error, "it cannot be written");
    if (result < 0)
        unlink(path);
    return result;
}
