package model

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// The codes of GGUF's value types, and the alignment of its tensors.
const (
	ggufUint32    uint32 = 4
	ggufInt32     uint32 = 5
	ggufFloat32   uint32 = 6
	ggufString    uint32 = 8
	ggufArray     uint32 = 9
	ggufAlignment        = 32
)

// encode writes values as GGUF does: little-endian, and a string after its length.
func encode(values ...any) []byte {
	var out []byte
	for _, value := range values {
		if text, ok := value.(string); ok {
			out = append(binary.LittleEndian.AppendUint64(out, uint64(len(text))), text...)
			continue
		}
		var err error
		if out, err = binary.Append(out, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return out
}

func aligned(data []byte) []byte {
	return append(data, make([]byte, -len(data)&(ggufAlignment-1))...)
}

// byteVocabulary returns the metadata of a tokenizer in which one token is one byte, and its size.
func byteVocabulary() (metadata [][]byte, size uint64) {
	const normal, unknown, control, single = 1, 2, 3, 6
	tokens, kinds := encode("<unk>", "<s>", "</s>", "▁"), []int32{unknown, control, control, normal}
	for b := range 256 {
		tokens, kinds = append(tokens, encode(fmt.Sprintf("<0x%02X>", b))...), append(kinds, single)
	}
	size = uint64(len(kinds))
	return [][]byte{
		encode("tokenizer.ggml.model", ggufString, "llama"),
		encode("tokenizer.ggml.tokens", ggufArray, ggufString, size, tokens),
		encode("tokenizer.ggml.token_type", ggufArray, ggufInt32, size, kinds),
		encode("tokenizer.ggml.scores", ggufArray, ggufFloat32, size, make([]float32, size)),
		encode("tokenizer.ggml.unknown_token_id", ggufUint32, uint32(0)),
		encode("tokenizer.ggml.bos_token_id", ggufUint32, uint32(1)),
		encode("tokenizer.ggml.eos_token_id", ggufUint32, uint32(2)),
	}, size
}

// writeNoiseModel writes a one-layer Llama with random weights. It speaks the protocol, and knows nothing.
func writeNoiseModel(t *testing.T) (path string) {
	t.Helper()
	const width, version = 32, 3
	metadata, vocabulary := byteVocabulary()
	metadata = append(metadata, encode("general.architecture", ggufString, "llama"), encode("general.file_type", ggufUint32, uint32(0)),
		encode("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-6)))
	for name, value := range map[string]uint32{
		"block_count": 1, "context_length": 16384, "embedding_length": width, "feed_forward_length": width,
		"attention.head_count": 1, "attention.head_count_kv": 1, "rope.dimension_count": width,
	} {
		metadata = append(metadata, encode("llama."+name, ggufUint32, value))
	}

	var index [][]byte
	var data []byte
	random := rand.New(rand.NewPCG(1, 1))
	tensors := func(shape []uint64, names ...string) {
		for _, name := range names {
			index = append(index, encode(name+".weight", uint32(len(shape)), shape, uint32(0), uint64(len(data))))
			count := uint64(1)
			for _, side := range shape {
				count *= side
			}
			for range count {
				data = append(data, encode(random.Float32()-0.5)...)
			}
			data = aligned(data)
		}
	}
	tensors([]uint64{width, vocabulary}, "token_embd", "output")
	tensors([]uint64{width}, "output_norm", "blk.0.attn_norm", "blk.0.ffn_norm")
	tensors([]uint64{width, width}, "blk.0.attn_q", "blk.0.attn_k", "blk.0.attn_v", "blk.0.attn_output", "blk.0.ffn_gate", "blk.0.ffn_up", "blk.0.ffn_down")

	header := encode([]byte("GGUF"), uint32(version), uint64(len(index)), uint64(len(metadata)), bytes.Join(slices.Concat(metadata, index), nil))
	path = filepath.Join(t.TempDir(), "noise.gguf")
	require.NoError(t, os.WriteFile(path, append(aligned(header), data...), 0o600))
	return path
}
