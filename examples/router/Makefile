router: router.c
	$(CC) -O2 -g -Wall -pthread router.c -o router
