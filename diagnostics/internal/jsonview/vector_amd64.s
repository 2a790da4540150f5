#include "textflag.h"

// Each group of four is spread over one register.
DATA letters<>+0(SB)/8, $"\\\\\\\\\"\"\"\""
DATA letters<>+8(SB)/8, $"\x1f\x1f\x1f\x1fnnnn"
DATA letters<>+16(SB)/8, $"rrrrtttt"
GLOBL letters<>(SB), RODATA|NOPTR, $24

// func skipVectors(text string, i int) (next int, escaped bool)
TEXT ·skipVectors(SB), NOSPLIT, $0-33
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), DX
	MOVQ i+16(FP), DI
	SUBQ $32, DX // a step reads 33 bytes, so it must start below this
	XORL R8, R8  // 1 if the last step ended in a backslash
	XORL R9, R9  // not 0 once there has been a backslash

	VPBROADCASTD letters<>+0(SB), Y8   // backslash
	VPBROADCASTD letters<>+4(SB), Y9   // quote
	VPBROADCASTD letters<>+8(SB), Y10  // the last control character
	VPBROADCASTD letters<>+12(SB), Y11 // n
	VPBROADCASTD letters<>+16(SB), Y12 // r
	VPBROADCASTD letters<>+20(SB), Y13 // t

step:
	CMPQ DI, DX
	JGE  nearEnd

	// Y1 marks the bytes that the letter of a common escape follows.
	VMOVDQU  1(SI)(DI*1), Y0
	VPCMPEQB Y0, Y9, Y1
	VPCMPEQB Y0, Y11, Y2
	VPCMPEQB Y0, Y12, Y3
	VPCMPEQB Y0, Y13, Y4
	VPOR     Y2, Y1, Y1
	VPOR     Y4, Y3, Y3
	VPOR     Y3, Y1, Y1

	// AX has a bit for each backslash, BX for each quote, and CX for each control character or other escape.
	VMOVDQU   (SI)(DI*1), Y0
	VPCMPEQB  Y0, Y8, Y2
	VPCMPEQB  Y0, Y9, Y3
	VPMINUB   Y0, Y10, Y4
	VPCMPEQB  Y0, Y4, Y4
	VPANDN    Y2, Y1, Y1
	VPOR      Y4, Y1, Y1
	VPMOVMSKB Y2, AX
	VPMOVMSKB Y3, BX
	VPMOVMSKB Y1, CX

	// A quote after a backslash is escaped: were that backslash escaped itself, CX would stop before it.
	LEAL (R8)(AX*2), R8
	NOTL R8
	ANDL R8, BX
	ORL  BX, CX
	JNZ  stop

	ORL  AX, R9
	SHRL $31, AX
	MOVL AX, R8
	ADDQ $32, DI
	JMP  step

stop:
	// Only the backslashes up to the first bit of CX are in the string.
	LEAL -1(CX), BX
	XORL CX, BX
	ANDL BX, AX
	ORL  AX, R9
	BSFL CX, R8

nearEnd:
	ADDQ  R8, DI
	MOVQ  DI, next+24(FP)
	TESTL R9, R9
	SETNE escaped+32(FP)
	VZEROUPPER
	RET
