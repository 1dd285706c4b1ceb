// Types and accesses that no compiler would emit are refused with .NET's exceptions.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;

public class Base
{
    public virtual object Make(int size) => null;
    public virtual void Visit<T>() where T : IComparable { }
    public static void ValuesOnly<T>() where T : struct { }
}

public class ClassesOnly<T> where T : class { public static void Run() { } }

public class Middle : Base { public override object Make(int size) => null; }

public interface IActs<T> { void Act(); }

public interface IValues<T> where T : struct { }

static class Program
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;
    const MethodAttributes Virtual = MethodAttributes.Public | MethodAttributes.Virtual;
    const TypeAttributes Interface = TypeAttributes.Public | TypeAttributes.Interface | TypeAttributes.Abstract;

    static readonly ModuleBuilder module =
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Bad"), AssemblyBuilderAccess.Run).DefineDynamicModule("Bad");
    static int types;

    static TypeBuilder NewType(Type parent = null) => module.DefineType("T" + types++, TypeAttributes.Public, parent);

    static MethodBuilder Throwing(TypeBuilder type, string name, MethodAttributes attributes, Type result, params Type[] parameters)
    {
        MethodBuilder method = type.DefineMethod(name, attributes, result, parameters);
        method.GetILGenerator().ThrowException(typeof(NotImplementedException));
        return method;
    }

    // `named` must appear in the message.
    static void Show(string label, string named, Action action)
    {
        try
        {
            action();
            Console.WriteLine($"{label}: accepted");
        }
        catch (Exception e)
        {
            e = e.GetBaseException();
            Console.WriteLine($"{label}: {e.GetType().Name} {e.Message.Contains(named)}");
        }
    }

    static void Run(TypeBuilder type, Action<ILGenerator> body, bool isReached = true)
    {
        ILGenerator il = type.DefineMethod("Run", Static, null, [typeof(bool)]).GetILGenerator();
        Label end = il.DefineLabel();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Brfalse, end);
        body(il);
        il.MarkLabel(end);
        il.Emit(OpCodes.Ret);
        type.CreateType().GetMethod("Run").Invoke(null, [isReached]);
    }

    static Action<ILGenerator> Popped(Action<ILGenerator> body) => body + (il => il.Emit(OpCodes.Pop));

    static void Access()
    {
        TypeBuilder owner = NewType();
        MethodBuilder secret = owner.DefineMethod("Secret", MethodAttributes.Private | MethodAttributes.Static, null, null);
        secret.GetILGenerator().Emit(OpCodes.Ret);
        FieldBuilder family = owner.DefineField("family", typeof(int), FieldAttributes.Family | FieldAttributes.Static);
        TypeBuilder hidden = owner.DefineNestedType("Hidden", TypeAttributes.NestedPrivate);
        owner.CreateType();
        Show("private, from inside", "", () => Run(hidden, il => il.Emit(OpCodes.Call, secret)));
        Show("private", "Secret", () => Run(NewType(), il => il.Emit(OpCodes.Call, secret)));
        Show("private, not reached", "", () => Run(NewType(), il => il.Emit(OpCodes.Call, secret), false));
        Show("protected", "family", () => Run(NewType(), Popped(il => il.Emit(OpCodes.Ldsfld, family))));
        Show("protected, from a subclass", "", () => Run(NewType(owner), Popped(il => il.Emit(OpCodes.Ldsfld, family))));
        Show("private type", "Hidden", () => Run(NewType(), Popped(il =>
        {
            il.Emit(OpCodes.Ldc_I4_1);
            il.Emit(OpCodes.Newarr, hidden);
        })));
    }

    // Reflection checks no constraint of an instantiation over a TypeBuilder.
    static void Constraints()
    {
        TypeBuilder value = module.DefineType("Value", TypeAttributes.Public | TypeAttributes.Sealed, typeof(ValueType));
        TypeBuilder plain = NewType();
        value.CreateType();
        plain.CreateType();
        Type wrong = typeof(ClassesOnly<>).MakeGenericType(value);
        Show("type constraint", "Value", () =>
            Run(NewType(), il => il.Emit(OpCodes.Call, TypeBuilder.GetMethod(wrong, typeof(ClassesOnly<>).GetMethod("Run")))));
        Show("nested constraint", "Value", () => Run(NewType(), Popped(il =>
        {
            il.Emit(OpCodes.Ldc_I4_1);
            il.Emit(OpCodes.Newarr, typeof(List<>).MakeGenericType(wrong));
        })));
        Show("method constraint", "ValuesOnly", () =>
            Run(NewType(), il => il.Emit(OpCodes.Call, typeof(Base).GetMethod("ValuesOnly").MakeGenericMethod(plain))));
        Show("constraint of a base", "Value", () => NewType(wrong).CreateType());
        Show("constraint of an interface", "IValues", () =>
            module.DefineType("Implementer", 0, null, [typeof(IValues<>).MakeGenericType(plain)]).CreateType());
    }

    static void Override(Type result, Type parameter)
    {
        TypeBuilder type = NewType(typeof(Base));
        type.DefineMethodOverride(Throwing(type, "Other", Virtual | MethodAttributes.NewSlot, result, parameter), typeof(Base).GetMethod("Make"));
        type.CreateType();
    }

    static void Implement(Type parameter)
    {
        TypeBuilder type = NewType();
        type.AddInterfaceImplementation(typeof(IComparable<int>));
        if (parameter != null)
            type.DefineMethodOverride(Throwing(type, "Other", Virtual, typeof(int), parameter), typeof(IComparable<int>).GetMethod("CompareTo"));
        type.CreateType();
    }

    static void Variant(bool isResult)
    {
        TypeBuilder type = module.DefineType("I" + types++, Interface);
        GenericTypeParameterBuilder parameter = type.DefineGenericParameters("T")[0];
        parameter.SetGenericParameterAttributes(GenericParameterAttributes.Covariant);
        Type consumer = typeof(Action<>).MakeGenericType(parameter);
        type.DefineMethod("Use", Virtual | MethodAttributes.Abstract, isResult ? consumer : null, isResult ? null : [consumer]);
        type.CreateType();
    }

    static MethodBuilder Maker(TypeBuilder type, string name, MethodInfo overridden)
    {
        MethodBuilder method = Throwing(type, name, Virtual | MethodAttributes.NewSlot, typeof(object), typeof(int));
        type.DefineMethodOverride(method, overridden);
        return method;
    }

    static void OverrideTwice(bool isChain)
    {
        TypeBuilder type = NewType(typeof(Middle));
        MethodBuilder first = Maker(type, "First", typeof(Base).GetMethod("Make"));
        Maker(type, "Second", isChain ? first : typeof(Middle).GetMethod("Make"));
        type.CreateType();
    }

    static void Constrain(params Type[] interfaces)
    {
        TypeBuilder type = NewType(typeof(Base));
        Throwing(type, "Visit", Virtual, typeof(void)).DefineGenericParameters("T")[0].SetInterfaceConstraints(interfaces);
        type.CreateType();
    }

    static void ActTwice(params Type[] arguments)
    {
        TypeBuilder type = NewType();
        foreach (Type parameter in type.DefineGenericParameters("T", "U"))
            type.AddInterfaceImplementation(typeof(IActs<>).MakeGenericType(parameter));
        Throwing(type, "Act", Virtual, typeof(void));
        type.CreateType().MakeGenericType(arguments);
    }

    static void Main()
    {
        Access();
        Constraints();
        Show("covariant override", "", () => Override(typeof(string), typeof(int)));
        Show("override with another parameter", "Signature", () => Override(typeof(object), typeof(long)));
        Show("override with another result", "", () => Override(typeof(int), typeof(int)));
        Show("implementation", "", () => Implement(typeof(int)));
        Show("implementation with another parameter", "Signature", () => Implement(typeof(long)));
        Show("no implementation", "CompareTo", () => Implement(null));
        Show("narrower override", "Make", () =>
        {
            TypeBuilder type = NewType(typeof(Base));
            Throwing(type, "Make", MethodAttributes.Family | MethodAttributes.Virtual, typeof(object), typeof(int));
            type.CreateType();
        });
        Show("two overrides of one slot", "", () => OverrideTwice(false));
        Show("an override that is overridden", "First", () => OverrideTwice(true));
        Show("the same constraint", "", () => Constrain(typeof(IComparable)));
        Show("a weaker constraint", "", () => Constrain());
        Show("a stronger constraint", "Visit", () => Constrain(typeof(IComparable), typeof(IDisposable)));
        Show("interfaces stay apart", "", () => ActTwice(typeof(int), typeof(string)));
        Show("interfaces become one", "", () => ActTwice(typeof(int), typeof(int)));
        Show("variance kept", "", () => Variant(false));
        Show("variance broken", "Use", () => Variant(true));
    }
}
