// A startup hook runs before Main, on the same thread, and can see the entry assembly.
// env: DOTNET_STARTUP_HOOKS=startup-hook
using System.Reflection;

Show((StartupHook.Thread == Thread.CurrentThread, AppContext.GetData("STARTUP_HOOKS")));

static class StartupHook
{
    public static Thread Thread;

    public static void Initialize()
    {
        Thread = Thread.CurrentThread;
        Show(Assembly.GetEntryAssembly().GetName().Name);
    }
}
