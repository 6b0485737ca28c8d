/* Joining and hashing a frame's rows takes as long as adding them. So for a long frame a second
 * thread hashes each piece while the filter takes the one before. */
#include "column.h"

struct piece {
    const struct columns *columns;
    size_t first, count;
    struct batch hashing;
    int status;
    scalebloom_error error;
    bool has_key[AHEAD_ROWS], answers[AHEAD_ROWS];
    scalebloom_digest digests[AHEAD_ROWS]; /* of the rows that have a key */
};

static void *hash_piece(void *argument)
{
    struct piece *piece = argument;
    piece->status = columns_act_in_runs(piece->columns, piece->first, piece->count, &piece->hashing,
                                        &piece->error);
    return NULL;
}

static void plan_piece(struct piece *piece, const struct columns *columns, size_t first, size_t end,
                       const struct batch *batch)
{
    piece->columns = columns;
    piece->first = first;
    piece->error = (scalebloom_error){0};
    piece->count = Py_MIN(end - first, (size_t)AHEAD_ROWS);
    piece->hashing = (struct batch){batch->handle, HASH, batch->key_type, .answers = piece->has_key,
                                    .digests = piece->digests};
}

/* As in one thread, the rows before the first that fails are taken. */
static int take_piece(struct piece *piece, struct batch *batch, scalebloom_error *error)
{
    scalebloom *filter = batch->handle->filter;
    size_t keys = (size_t)(piece->hashing.digests - piece->digests), row = 0;
    int status = act_on_digests(filter, batch->action, piece->digests, &keys, piece->answers);
    for (size_t key = 0; row < piece->hashing.done && key + piece->has_key[row] <= keys; row++) {
        if (batch->answers)
            batch->answers[batch->done + row] =
                piece->has_key[row] ? piece->answers[key] : batch->action == ADD;
        key += piece->has_key[row];
    }
    batch->done += row;
    if (!status && piece->status)
        *error = piece->error;
    return status ? explain(filter, status, error) : piece->status;
}

int columns_act_ahead(const struct columns *columns, size_t first, size_t count,
                      struct batch *batch, scalebloom_error *error)
{
    struct piece *pieces = malloc(2 * sizeof *pieces);
    if (!pieces)
        return SCALEBLOOM_ENOMEM;
    const size_t end = first + count;
    plan_piece(pieces, columns, first, end, batch);
    hash_piece(pieces);
    int status = 0;
    for (size_t i = 0; !status && pieces[i].count; i = !i) {
        plan_piece(&pieces[!i], columns, pieces[i].first + pieces[i].count, end, batch);
        pthread_t thread;
        bool is_ahead =
            pieces[!i].count && pthread_create(&thread, NULL, hash_piece, &pieces[!i]) == 0;
        status = take_piece(&pieces[i], batch, error);
        if (is_ahead)
            pthread_join(thread, NULL);
        else
            hash_piece(&pieces[!i]);
    }
    free(pieces);
    return status;
}
