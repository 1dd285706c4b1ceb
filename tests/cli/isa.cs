// Prints what a program is told about the processor's vectors.
using System;
using System.Numerics;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

Console.WriteLine($"accelerated: {Vector.IsHardwareAccelerated} {Vector64.IsHardwareAccelerated} {Vector128.IsHardwareAccelerated} " +
                  $"{Vector256.IsHardwareAccelerated} {Vector512.IsHardwareAccelerated}");
Console.WriteLine($"bytes: {Vector<byte>.Count}");
Console.WriteLine($"supported: {Sse2.IsSupported} {Sse42.IsSupported} {Avx2.IsSupported} {Avx512F.IsSupported}");
Console.WriteLine($"also: {Popcnt.IsSupported} {Avx.IsSupported} {Bmi2.IsSupported} {Fma.IsSupported} {Aes.IsSupported}");
