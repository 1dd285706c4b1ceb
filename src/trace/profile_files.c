#include "trace/profile_writers.h"

#include <inttypes.h>
#include <string.h>

/* Assembled in by flame_graph.S. The page has one place for its data. */
extern const char flame_graph_page[];
static const char DATA_MARK[] = "/*PROFILE*/null";

void write_collapsed_stacks(FILE *file, const CallTree *tree)
{
    Arena arena = arena_open();
    FramePath path = {0};
    VECTOR_EACH(node, &tree->nodes) {
        if ((*node)->weight == 0)
            continue;
        call_tree_path(tree, *node, &arena, &path);
        for (uint32_t i = 0; i < path.count; i++) {
            /* The format has no escapes. */
            for (const char *c = tree->frames.items[path.items[i]]->name; *c; c++)
                fputc(*c == ';' || (uint8_t)*c < ' ' ? '_' : *c, file);
            fputc(i + 1 < path.count ? ';' : ' ', file);
        }
        fprintf(file, "%" PRIu64 "\n", (*node)->weight);
    }
    arena_close(&arena);
}

/* Safe inside an HTML script too, since no `<` is left. */
static void write_json_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (; *text; text++) {
        if ((uint8_t)*text < ' ' || strchr("\"\\<", *text))
            fprintf(file, "\\u%04x", *text);
        else
            fputc(*text, file);
    }
    fputc('"', file);
}

static const char *comma_unless_first(uint32_t index)
{
    return index ? "," : "";
}

static void write_speedscope_stacks(FILE *file, const CallTree *tree, bool weights)
{
    Arena arena = arena_open();
    FramePath path = {0};
    uint32_t written = 0;
    VECTOR_EACH(node, &tree->nodes) {
        if ((*node)->weight == 0)
            continue;
        fputs(comma_unless_first(written++), file);
        if (weights) {
            fprintf(file, "%" PRIu64, (*node)->weight);
            continue;
        }
        call_tree_path(tree, *node, &arena, &path);
        for (uint32_t i = 0; i < path.count; i++)
            fprintf(file, "%c%u", i ? ',' : '[', path.items[i]);
        fputc(']', file);
    }
    arena_close(&arena);
}

void write_speedscope(FILE *file, const CallTree *tree)
{
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"claret\","
          "\"shared\":{\"frames\":[",
          file);
    VECTOR_EACH(frame, &tree->frames) {
        fprintf(file, "%s{\"name\":", comma_unless_first((*frame)->index));
        write_json_string(file, (*frame)->name);
        fputc('}', file);
    }
    fputs("]},\"profiles\":[{\"type\":\"sampled\",\"name\":", file);
    write_json_string(file, tree->title);
    fprintf(file, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",\"samples\":[",
            strcmp(tree->unit, "bytes") == 0 ? "bytes" : "none", tree->total);
    write_speedscope_stacks(file, tree, false);
    fputs("],\"weights\":[", file);
    write_speedscope_stacks(file, tree, true);
    fputs("]}]}\n", file);
}

void write_flame_graph(FILE *file, const CallTree *tree)
{
    const char *mark = strstr(flame_graph_page, DATA_MARK);
    fwrite(flame_graph_page, 1, (size_t)(mark - flame_graph_page), file);
    fputs("{title:", file);
    write_json_string(file, tree->title);
    fprintf(file, ",unit:\"%s\",frames:[", tree->unit);
    VECTOR_EACH(frame, &tree->frames) {
        fputc('[', file);
        write_json_string(file, (*frame)->name);
        fprintf(file, ",%d],", (*frame)->category);
    }
    fputs("],nodes:[", file);
    VECTOR_EACH(node, &tree->nodes)
        fprintf(file, "[%u,%u,%" PRIu64 "],", (*node)->parent, (*node)->frame, (*node)->weight);
    fprintf(file, "]}%s", mark + strlen(DATA_MARK));
}
