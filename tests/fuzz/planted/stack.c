/* crash, 5 inputs deep: a fifth push does not fit. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **words) {
  char line[4096];
  int size = 0;
  puts("Commands: push, pop, size, quit");
  while (printf("%d> ", size), fflush(stdout), fgets(line, sizeof line, stdin) && strcmp(line, "quit\n")) {
    if (!strncmp(line, "push", 4) && (size < 4 || count == 1)) size++;
    if (!strncmp(line, "pop", 3) && size) size--;
    assert(size <= 4);
  }
}
