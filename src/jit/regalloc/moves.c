#include "jit/regalloc/moves.h"

#include "jit/regalloc/target.h"

static bool is_done(const Move *move)
{
    return move->from == move->to;
}

/* First empties the destination, by making the moves that read it. Each location has one writer, so that search can
 * only come back to the move where it began, whose source then waits in a scratch register. */
static void emit_after_readers(Codegen *gen, Move *moves, uint32_t count, Move *move, Move *root)
{
    for (Move *reader = moves; reader != moves + count; reader++) {
        if (reader->from != move->to || is_done(reader))
            continue;
        if (reader != root) {
            emit_after_readers(gen, moves, count, reader, root);
            continue;
        }
        Location scratch = target_registers.scratch[register_class(root->value->type)];
        target_move(gen, scratch, root->from, root->value);
        root->from = scratch;
    }
    target_move(gen, move->to, move->from, move->value);
    move->from = move->to;
}

void moves_emit(Codegen *gen, Move *moves, uint32_t count)
{
    for (Move *move = moves; move != moves + count; move++) {
        if (!is_done(move))
            emit_after_readers(gen, moves, count, move, move);
    }
}
