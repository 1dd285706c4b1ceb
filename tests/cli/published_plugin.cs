// A plugin that needs a part of the framework which its host does not.
static class Plugin
{
    static int Main() => new System.Data.DataTable().Columns.Add("first").Ordinal + 5;
}
