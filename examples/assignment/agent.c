/* An agent in C, which plays the most central open column. Build it with: cc -o agent agent.c */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int columns, rows, connect, mark;
    double seconds;
    char cells[256]; /* top row first: '0' is empty, '1' the first player's and '2' the second's */

    while (scanf("%d %d %d %d %lf %255s", &columns, &rows, &connect, &mark, &seconds, cells) == 6) {
        int best = -1;
        for (int column = 0; column < columns; column++) {
            if (cells[column] == '0' && (best < 0 || abs(column - columns / 2) < abs(best - columns / 2)))
                best = column;
        }
        printf("%d\n", best);
        fflush(stdout); /* or the answer stays in the buffer, and the game is lost on time */
    }
    return 0;
}
