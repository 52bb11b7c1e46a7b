/* crash, 4 and 5 keys deep: two items of the second menu write through a null pointer. */
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

int main(int count, char **words) {
  const char *menus[2][3] = {{"Files", "Tools", "About"}, {"Sort", "Filter", "Merge"}};
  struct termios usual, raw;
  int *volatile nowhere = 0, menu = 0, item = 0, is_mended = count > 1;
  char key = 0;
  tcgetattr(0, &usual);
  raw = usual;
  raw.c_lflag &= ~(ICANON | ECHO);
  tcsetattr(0, TCSANOW, &raw);
  printf("\033[?1049h");
  while (key != 'q') {
    printf("\033[2J\033[H%s\n", menu ? "Tools" : "Start");
    for (int i = 0; i < 3; i++) printf("%c %s\n", i == item ? '>' : ' ', menus[menu][i]);
    printf("x: clear  q: quit\n");
    fflush(stdout);
    if (read(0, &key, 1) < 1) break;
    if (key == 'B' && item < 2) item++;
    if (key == 'A' && item > 0) item--;
    if (key == 'x' && menu && item == 1 && !is_mended) *nowhere = 1;
    if (key == '\n' && menu && item == 2 && !is_mended) *nowhere = 2;
    if (key == '\n') menu = !menu && item == 1, item = 0;
  }
  printf("\033[?1049l");
  tcsetattr(0, TCSANOW, &usual);
}
