package nearest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// The mangled names are clang's.
const (
	saxpy       = "_Z5saxpyifPfS_"               // saxpy(int, float, float *, float *)
	reduceFloat = "_ZN3ops6reduceIfEEvPT_"       // ops::reduce<float>(float *)
	reduceInt   = "_ZN3ops6reduceIiEEvPT_"       // ops::reduce<int>(int *)
	otherReduce = "_ZN6legacy6reduceEPf"         // legacy::reduce(float *)
	takesMatrix = "_Z9transpose6Matrix"          // transpose(Matrix)
	static      = "_ZN3opsL7softmaxEPf"          // static ops::softmax(float *)
	syclName    = "_ZTSZ4mainEUlvE_10vector_add" // a word deep in a type's name
)

func TestSymbols(t *testing.T) {
	symbols := []string{"scale", "scale_f16", "copy_words", "k", saxpy, reduceFloat, reduceInt, otherReduce, takesMatrix, static, syclName}
	for name, want := range map[string][]string{
		"Scale":                         {"scale"},
		"sacle":                         {"scale"},
		"scal":                          {"scale", "scale_f16"},
		"scale_f32":                     {"scale_f16", "scale"},
		"copyWords":                     {"copy_words"},
		"words":                         {"copy_words"},
		"_Z5scalePffi":                  {"scale"},
		"saxpy":                         {saxpy},
		"saxy":                          {saxpy},
		"_Z5saxpyidPdS_":                {saxpy},
		"legacy::reduce":                {otherReduce, reduceFloat, reduceInt},
		"void ops::reduce<int>(int *)":  {reduceFloat, reduceInt, otherReduce},
		"_ZN3ops6reduceIiEEvPKT_":       {reduceInt, reduceFloat, otherReduce},
		"ops::softmax":                  {static},
		"Matrix":                        {takesMatrix},
		"vector_add":                    {syclName},
		"x":                             nil,
		"convolve":                      nil,
		"::":                            nil,
		"_Z99999999999999999999999999x": nil,
	} {
		NewWithT(t).Expect(Symbols(name, symbols, 3)).To(HaveExactElements(want), name)
	}
}

func TestAnyTextFindsItself(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		name := "_Z"
		for range random.IntN(12) {
			name += string("NLE0123ab<:\xff"[random.IntN(12)])
		}
		name += "3end"
		own, _ := split(name)
		if own != name {
			NewWithT(t).Expect(Symbols(name, []string{"", "_Z", name}, 3)).To(ContainElement(name))
		}
	}
}

// BenchmarkHugeModule has names that all begin alike, as a template library's do.
func BenchmarkHugeModule(b *testing.B) {
	symbols := make([]string, 100_000)
	for i := range symbols {
		symbols[i] = fmt.Sprintf("_ZN2at6native25elementwise_kernel_%06dI%sEEvT_", i, strings.Repeat("N3c108BFloat16E", 20))
	}
	for b.Loop() {
		Symbols("elementwise_kernal_012345", symbols, 3)
	}
}

// Symbols come from images, which anybody may have made.
func FuzzSymbols(f *testing.F) {
	f.Add("ns::scale<float>(float *)", "_ZN2ns5scaleIfEEvPT_")
	f.Add("scale", "_Z99999999999999999999scale")
	f.Fuzz(func(t *testing.T, name, symbol string) {
		g := NewWithT(t)
		near := Symbols(name, []string{symbol}, 3)
		g.Expect(len(near)).To(BeNumerically("<=", 1), "%+v", near)
		if len(near) == 1 {
			g.Expect(near[0]).To(Equal(symbol), "%+v", near)
		}
	})
}
