#include "go_asm.h"
#include "textflag.h"

GLOBL ·trampolineAddr(SB), NOPTR|RODATA, $8
DATA ·trampolineAddr(SB)/8, $trampoline<>(SB)

#define ARG(i) (Frame_Args+8*i)(BX)
#define STACKED(i) MOVQ ARG(i), AX; MOVQ AX, (8*(i-6))(SP)

// trampoline is a C function that makes the call in the Frame at DI. It always passes
// maxArgs integers, which the System V ABI lets the callee ignore. With the saved
// frame pointer and the return address, the frame keeps the stack 16-byte aligned.
TEXT trampoline<>(SB), NOSPLIT, $96
	MOVQ BX, 80(SP)
	MOVQ DI, BX
	MOVQ ARG(0), DI
	MOVQ ARG(1), SI
	MOVQ ARG(2), DX
	MOVQ ARG(3), CX
	MOVQ ARG(4), R8
	MOVQ ARG(5), R9
	STACKED(6)
	STACKED(7)
	STACKED(8)
	STACKED(9)
	STACKED(10)
	STACKED(11)
	STACKED(12)
	STACKED(13)
	STACKED(14)
	STACKED(15)
	MOVQ Frame_proc(BX), R10
	MOVQ Proc_Addr(R10), R10
	XORL AX, AX // no vector arguments
	CALL R10
	MOVQ AX, Frame_returned(BX)
	MOVQ 80(SP), BX
	RET
