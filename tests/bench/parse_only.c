/* The yardstick for import: jansson parses each line of the files, and nothing else is done. */
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool parse_lines(FILE *file, long *count)
{
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t size; ok && (size = getline(&line, &capacity, file)) > 0; ++*count) {
        json_auto_t *event = json_loadb(line, (size_t)size, 0, NULL);
        ok = event;
    }
    free(line);
    return ok && !ferror(file);
}

int main(int argc, char **argv)
{
    long count = 0;
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "re");
        const bool ok = file && parse_lines(file, &count);
        if (file)
            fclose(file);
        if (!ok) {
            fprintf(stderr, "%s: cannot read it as lines of JSON\n", argv[i]);
            return EXIT_FAILURE;
        }
    }
    printf("%ld\n", count);
    return EXIT_SUCCESS;
}
