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

// COPY_BLOCK copies 64 bytes from s[i] to out[n]. Those that are not wanted are overwritten by the next copy.
#define COPY_BLOCK \
	VMOVDQU (SI)(AX*1), Y0;   \
	VMOVDQU 32(SI)(AX*1), Y1; \
	VMOVDQU Y0, (DI)(BX*1);   \
	VMOVDQU Y1, 32(DI)(BX*1)

// func decodeVectors(out []byte, s string, i, n int) (nextI, nextN int)
TEXT ·decodeVectors(SB), NOSPLIT, $0-72
	MOVQ out_base+0(FP), DI
	MOVQ s_base+24(FP), SI
	MOVQ s_len+32(FP), DX
	MOVQ i+40(FP), AX
	MOVQ n+48(FP), BX
	SUBQ $128, DX // a copy may start at the end of a block
	LEAQ ·unescaped(SB), R8

	VPBROADCASTD letters<>+0(SB), Y8 // backslash

block:
	CMPQ AX, DX
	JGE  done

	// R9 is where the block starts, and CX has a bit for each backslash in it.
	MOVQ      AX, R9
	VPCMPEQB  (SI)(AX*1), Y8, Y0
	VPCMPEQB  32(SI)(AX*1), Y8, Y1
	VPMOVMSKB Y0, CX
	VPMOVMSKB Y1, R10
	SHLQ      $32, R10
	ORQ       R10, CX
	JZ        rest

escape:
	COPY_BLOCK
	SUBQ    AX, BX
	BSFQ    CX, AX
	ADDQ    R9, AX
	ADDQ    AX, BX
	MOVBLZX 1(SI)(AX*1), R10
	MOVBLZX (R8)(R10*1), R10
	TESTL   R10, R10
	JZ      done // \u
	MOVB    R10, (DI)(BX*1)
	INCQ    BX
	ADDQ    $2, AX

	// Clear the lowest bit and the one above it, which is set if the escape's letter is a backslash.
	LEAQ -1(CX), R10
	XORQ CX, R10
	LEAQ 1(R10)(R10*1), R10
	NOTQ R10
	ANDQ R10, CX
	JNZ  escape

rest:
	// The last escape may have ended one byte past the block.
	COPY_BLOCK
	ADDQ    $64, R9
	CMPQ    R9, AX
	CMOVQLT AX, R9
	SUBQ    AX, BX
	ADDQ    R9, BX
	MOVQ    R9, AX
	JMP     block

done:
	MOVQ AX, nextI+56(FP)
	MOVQ BX, nextN+64(FP)
	VZEROUPPER
	RET
