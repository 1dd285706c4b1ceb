/* The native half of holes.cs. */
#include <stdlib.h>

typedef int (*Listener)(int value);

void keep_buffer(unsigned char *buffer);
void fill_kept_buffer(int size);
void fill_buffer(unsigned char *buffer, int size);
void subscribe(Listener listener);
int publish(int value);
int *counter_open(void);
void counter_close(int *counter);
int counter_next(int *counter);

static unsigned char *kept_buffer;
static Listener kept_listener;

void keep_buffer(unsigned char *buffer)
{
    kept_buffer = buffer;
}

void fill_buffer(unsigned char *buffer, int size)
{
    for (int index = 0; index < size; index++)
        buffer[index] = 7;
}

void fill_kept_buffer(int size)
{
    fill_buffer(kept_buffer, size);
}

void subscribe(Listener listener)
{
    kept_listener = listener;
}

int publish(int value)
{
    return kept_listener(value);
}

int *counter_open(void)
{
    return calloc(1, sizeof(int));
}

void counter_close(int *counter)
{
    free(counter);
}

int counter_next(int *counter)
{
    return ++*counter;
}
