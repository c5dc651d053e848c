mygame: mygame.c
	$(CC) -O2 -g -Wall mygame.c -o mygame
