// Kernels written with Vector<T>, Vector3, Quaternion and Matrix4x4.
using System;
using System.Linq;
using System.Numerics;

static class Numerics
{
    const int Count = 4096;

    static Random random = new(1);
    static float[] reals = Enumerable.Range(0, 3 * Count).Select(_ => random.NextSingle() * 2 - 1.5f).ToArray();
    static Vector3[] points = reals.Chunk(3).Select(three => new Vector3(three)).ToArray();
    static Body[] bodies = points.Select(point => new Body { Position = point, Mass = 2 }).ToArray();

    struct Body
    {
        public Vector3 Position, Velocity;
        public float Mass;
    }

    static float Attract(Body[] bodies)
    {
        for (int i = 0; i < 64; i++)
        {
            Vector3 force = Vector3.Zero;
            foreach (ref Body other in bodies.AsSpan(64, 512))
            {
                Vector3 distance = other.Position - bodies[i].Position;
                float square = distance.LengthSquared() + 0.01f;
                force += distance * (other.Mass / (square * MathF.Sqrt(square)));
            }
            bodies[i].Velocity = force;
        }
        return bodies[0].Velocity.X;
    }

    static float Reflect(Vector3[] points)
    {
        float sum = 0;
        for (int i = 1; i < points.Length; i++)
        {
            Vector3 normal = Vector3.Normalize(Vector3.Cross(points[i - 1], points[i]));
            Vector3 bounced = Vector3.Reflect(points[i] + Vector3.One, normal);
            sum += bounced.X * bounced.Y + bounced.Z;
        }
        return sum;
    }

    static float Transform(Vector3[] points, Matrix4x4 step)
    {
        Matrix4x4 matrix = Matrix4x4.Identity;
        Vector3 sum = Vector3.Zero;
        foreach (Vector3 point in points)
        {
            matrix *= step;
            sum = Vector3.Max(sum, Vector3.Transform(point, matrix));
        }
        return sum.Y;
    }

    static float Rotate(Vector3[] points, Quaternion step)
    {
        Quaternion turn = Quaternion.Identity;
        Vector2 sum = Vector2.Zero;
        foreach (Vector3 point in points)
        {
            turn = Quaternion.Normalize(turn * step);
            Vector3 turned = Vector3.Transform(point, turn);
            sum += new Vector2(turned.X, turned.Z);
        }
        return sum.Length();
    }

    static float Mandelbrot(float[] reals)
    {
        Vector<int> trips = Vector<int>.Zero;
        for (int i = 0; i < reals.Length; i += Vector<float>.Count)
        {
            Vector<float> start = new(reals, i), x = start, y = new(0.3f);
            Vector<int> isInside = Vector<int>.AllBitsSet;
            for (int trip = 0; trip < 50 && isInside != Vector<int>.Zero; trip++)
            {
                (x, y) = (x * x - y * y + start, 2 * x * y + new Vector<float>(0.3f));
                isInside &= Vector.LessThan(x * x + y * y, new Vector<float>(4));
                trips -= isInside;
            }
        }
        return Vector.Sum(trips);
    }

    static float Exponentials(float[] reals)
    {
        Vector<float> sum = Vector<float>.Zero;
        for (int i = 0; i < reals.Length; i += Vector<float>.Count)
        {
            Vector<float> real = new(reals, i);
            sum += Vector.Log(Vector.Exp(real) + Vector<float>.One) * Vector.Sin(real);
        }
        return Vector.Sum(sum);
    }

    // Runtimes may fuse multiplications and additions differently, so the last digits are not compared.
    static long Rounded(float result) => (long)(result * 10);

    [Kernel]
    public static long Vector3Attract() => Rounded(Attract(bodies));

    [Kernel]
    public static long Vector3Reflect() => Rounded(Reflect(points));

    [Kernel]
    public static long MatrixTransform() => Rounded(Transform(points, Matrix4x4.CreateRotationX(0.01f)));

    [Kernel]
    public static long QuaternionRotate() =>
        Rounded(Rotate(points, Quaternion.CreateFromYawPitchRoll(0.1f, 0.2f, 0.3f)));

    [Kernel]
    public static long VectorMandelbrot() => Rounded(Mandelbrot(reals));

    [Kernel]
    public static long VectorExponentials() => Rounded(Exponentials(reals));
}
