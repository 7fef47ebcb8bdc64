from django.db import migrations

# On PostgreSQL, Django dropped this index too when 0005 dropped the plain one on the same column.
RESTORE = "CREATE UNIQUE INDEX IF NOT EXISTS one_item_at_a_time ON annotate_assignment (member_id) WHERE state = 'held'"


class Migration(migrations.Migration):
    dependencies = [("annotate", "0016_span_criteria")]

    operations = [migrations.RunSQL(RESTORE, migrations.RunSQL.noop)]
