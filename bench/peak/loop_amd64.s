#include "textflag.h"

#define FOUR(x, a, b, c, d) \
	VFMADD231PD x, x, a; \
	VFMADD231PD x, x, b; \
	VFMADD231PD x, x, c; \
	VFMADD231PD x, x, d

// func multiplyAdd256(rounds int)
TEXT ·multiplyAdd256(SB), NOSPLIT, $0-8
	MOVQ rounds+0(FP), CX
	VZEROALL

loop:
	FOUR(Y12, Y0, Y1, Y2, Y3)
	FOUR(Y12, Y4, Y5, Y6, Y7)
	FOUR(Y12, Y8, Y9, Y10, Y11)
	DECQ CX
	JNZ  loop
	VZEROUPPER
	RET

// func multiplyAdd512(rounds int)
TEXT ·multiplyAdd512(SB), NOSPLIT, $0-8
	MOVQ rounds+0(FP), CX
	VZEROALL

loop:
	FOUR(Z12, Z0, Z1, Z2, Z3)
	FOUR(Z12, Z4, Z5, Z6, Z7)
	FOUR(Z12, Z8, Z9, Z10, Z11)
	DECQ CX
	JNZ  loop
	VZEROUPPER
	RET
