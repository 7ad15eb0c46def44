#include "common/wire/channel.h"

#include <netinet/tcp.h>
#include <stdlib.h>

#include "common/base/memory.h"

enum {
    READ_BUFFER_SIZE = 256 * 1024,
    /* A peer that leaves this many writes waiting has stopped reading. */
    WAITING_WRITES_MAX = 128,
    KEEPALIVE_SECONDS = 60,
    UNREACHABLE_MS = 30000,
};

struct channel {
    uv_tcp_t tcp;
    uv_connect_t connecting;
    struct message_reader reader;
    const struct channel_handlers *handlers; /* NULL once its owner has closed it */
    void *context;
    unsigned waiting_writes;
};

struct write {
    uv_write_t request;
    char bytes[];
};

static uv_stream_t *stream_of(struct channel *channel)
{
    return (uv_stream_t *)&channel->tcp;
}

static bool is_closing(const struct channel *channel)
{
    return uv_is_closing((const uv_handle_t *)&channel->tcp);
}

static void on_closed(uv_handle_t *handle)
{
    struct channel *channel = handle->data;
    if (channel->handlers)
        channel->handlers->on_end(channel->context);
    message_reader_release(&channel->reader);
    free(channel);
}

static void end(struct channel *channel)
{
    if (!is_closing(channel))
        uv_close((uv_handle_t *)&channel->tcp, on_closed);
}

void channel_close(struct channel *channel)
{
    if (!channel)
        return;
    channel->handlers = NULL;
    end(channel);
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    /* Every read is used up before the next, so an idle connection needs no buffer of its own. */
    static char shared[READ_BUFFER_SIZE];
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(shared, sizeof shared);
}

static bool deliver(void *context, const struct message *message)
{
    struct channel *channel = context;
    return channel->handlers->on_message(channel->context, message) && !is_closing(channel);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct channel *channel = stream->data;
    if (size < 0 || !message_reader_feed(&channel->reader, buffer->base, size, deliver, channel))
        end(channel);
}

static int start_reading(struct channel *channel)
{
    uv_os_fd_t fd;
    if (uv_fileno((uv_handle_t *)&channel->tcp, &fd) == 0)
        setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){UNREACHABLE_MS}, sizeof(int));
    uv_tcp_nodelay(&channel->tcp, true);
    uv_tcp_keepalive(&channel->tcp, true, KEEPALIVE_SECONDS);
    return uv_read_start(stream_of(channel), lend_buffer, on_read);
}

static struct channel *create(uv_loop_t *loop, const struct channel_handlers *handlers,
                              void *context)
{
    struct channel *channel = allocate(sizeof *channel);
    uv_tcp_init(loop, &channel->tcp);
    channel->tcp.data = channel;
    channel->reader.payload_limit = HANDSHAKE_PAYLOAD_MAX;
    channel->handlers = handlers;
    channel->context = context;
    return channel;
}

struct channel *channel_accept(uv_stream_t *server, const struct channel_handlers *handlers,
                               void *context)
{
    struct channel *channel = create(server->loop, handlers, context);
    if (uv_accept(server, stream_of(channel)) == 0 && start_reading(channel) == 0)
        return channel;
    channel_close(channel);
    return NULL;
}

static void on_connected(uv_connect_t *request, int status)
{
    struct channel *channel = request->handle->data;
    if (status < 0 || start_reading(channel) < 0)
        end(channel);
}

struct channel *channel_connect(uv_loop_t *loop, const char *address, int port,
                                const struct channel_handlers *handlers, void *context)
{
    struct sockaddr_storage target;
    if (uv_ip4_addr(address, port, (struct sockaddr_in *)&target) < 0 &&
        uv_ip6_addr(address, port, (struct sockaddr_in6 *)&target) < 0)
        return NULL;
    struct channel *channel = create(loop, handlers, context);
    if (uv_tcp_connect(&channel->connecting, &channel->tcp, (struct sockaddr *)&target,
                       on_connected) == 0)
        return channel;
    channel_close(channel);
    return NULL;
}

void channel_trust(struct channel *channel, const struct channel_handlers *handlers, void *context)
{
    channel->reader.payload_limit = MESSAGE_PAYLOAD_MAX;
    channel->handlers = handlers;
    channel->context = context;
}

static void on_written(uv_write_t *request, int status)
{
    struct channel *channel = request->handle->data;
    free(request);
    channel->waiting_writes--;
    if (status < 0)
        end(channel);
    else if (channel_is_drained(channel) && channel->handlers->on_drained)
        channel->handlers->on_drained(channel->context);
}

static void start_write(struct channel *channel, struct write *write, const uv_buf_t *pieces,
                        size_t count)
{
    if (is_closing(channel) || channel->waiting_writes == WAITING_WRITES_MAX ||
        uv_write(&write->request, stream_of(channel), pieces, count, on_written) < 0) {
        free(write);
        end(channel);
        return;
    }
    channel->waiting_writes++;
}

void channel_send(struct channel *channel, const struct message *message)
{
    size_t size = MESSAGE_HEADER_SIZE + message->payload.size;
    struct write *write = allocate(sizeof *write + size);
    message_write_header(message, write->bytes);
    if (message->payload.size)
        memcpy(write->bytes + MESSAGE_HEADER_SIZE, message->payload.data, message->payload.size);
    uv_buf_t whole = uv_buf_init(write->bytes, size);
    start_write(channel, write, &whole, 1);
}

void channel_send_many(struct channel *channel, const struct message *messages, size_t count)
{
    struct write *write = allocate(sizeof *write + count * MESSAGE_HEADER_SIZE);
    uv_buf_t *pieces = allocate(2 * count * sizeof *pieces);
    for (size_t i = 0; i < count; i++) {
        char *header = write->bytes + i * MESSAGE_HEADER_SIZE;
        message_write_header(&messages[i], header);
        pieces[2 * i] = uv_buf_init(header, MESSAGE_HEADER_SIZE);
        pieces[2 * i + 1] = uv_buf_init((char *)messages[i].payload.data, messages[i].payload.size);
    }
    start_write(channel, write, pieces, 2 * count);
    free(pieces);
}

bool channel_is_drained(const struct channel *channel)
{
    return channel->waiting_writes == 0 && !is_closing(channel);
}

void channel_local_address(const struct channel *channel, char address[INET6_ADDRSTRLEN])
{
    struct sockaddr_in6 local = {0};
    int size = sizeof local;
    *address = '\0';
    if (uv_tcp_getsockname(&channel->tcp, (struct sockaddr *)&local, &size) < 0)
        return;
    if (local.sin6_family == AF_INET)
        uv_ip4_name((struct sockaddr_in *)&local, address, INET6_ADDRSTRLEN);
    else if (IN6_IS_ADDR_V4MAPPED(&local.sin6_addr))
        uv_inet_ntop(AF_INET, &local.sin6_addr.s6_addr32[3], address, INET6_ADDRSTRLEN);
    else
        uv_ip6_name(&local, address, INET6_ADDRSTRLEN);
}
