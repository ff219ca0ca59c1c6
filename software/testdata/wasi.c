// A user's C program that knows only wasi-libc: it copies standard input to a file, and lists its folder.
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  FILE *copy = fopen(argv[argc - 1], "w");
  if (!copy) {
    perror(argv[argc - 1]);
    return 3;
  }
  fputs(getenv("GREETING"), copy);
  for (int c; (c = getchar()) != EOF;) fputc(c, copy);
  fclose(copy);

  DIR *folder = opendir(".");
  for (struct dirent *entry; (entry = readdir(folder));)
    if (entry->d_name[0] != '.') puts(entry->d_name);
}
